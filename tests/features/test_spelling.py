import pytest

from cbr.features.spelling import Spelling

SPELLING = Spelling(["bearing leaking", "gasket at E-101", "насос шумит", "bearing bridge"])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("leeking", "leaking"), ("brg", "bearing"), ("gskt", "gasket"), ("шумитт", "шумит")],
)
def test_a_slip_or_an_abbreviation_is_read_as_the_stored_word(typed, meant):
    assert SPELLING.meant(typed) == meant


@pytest.mark.parametrize("typed", ["e-102", "bean", "gearbox", "bridge"])
def test_codes_and_other_words_stay_as_typed(typed):
    assert SPELLING.meant(typed) == typed
