import pytest

from casebase.glossary import Glossary
from cbr.features.code_spelling import CodeSpelling
from cbr.features.spelling import Spelling
from cbr.features.words import MOST_CHARACTERS, meanings

HELD = ["platen", "gantry", "e101", "насос", "шумит", "water", "gearbox", "cnvyr", "driping"]
SPELLING = Spelling(HELD, Glossary.shipped())


def terms(text):
    return [word.term for word in meanings(text, Glossary.shipped())]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *[("platten", "platen"), ("gntry", "gantry"), ("шумитт", "шумит")],
        *[("hydralic", "hydraulic"), ("wornbelt", "worn belt")],
    ],
)
def test_a_slip_or_an_abbreviation_is_read_as_a_known_word(typed, meant):
    assert SPELLING.meant(typed) == meant


@pytest.mark.parametrize("typed", ["e102", "plan", "weather", "gantry", "dripping"])
def test_codes_and_other_words_stay_as_typed(typed):
    assert SPELLING.meant(typed) == typed


def test_the_bases_own_slips_and_shorthand_are_found_by_the_right_word():
    assert SPELLING.alike("conveyor")["cnvyr"] > 0.5
    assert SPELLING.alike("dripping")["driping"] > 0.5
    assert "driping" not in SPELLING.alike("tripping")
    assert "gearbox" not in SPELLING.alike("gear")


@pytest.mark.parametrize("text", ["E101", "E-101", "e 101", "E101/E204", "alarm (e-101)."])
def test_a_code_in_a_text_has_one_spelling(text):
    assert "e101" in terms(text)


def test_fillers_count_only_alone_and_a_long_text_is_cut():
    assert terms("the mtr is noisy") == ["motor", "noise"]
    assert terms("the machine") == ["the", "machine"]
    assert terms("x" * 2 * MOST_CHARACTERS + " pump") == ["x" * 40]


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        (["E-101"], ["e101"]),
        (["e", "101"], ["e101"]),
        (["E101/E204"], ["e101", "e204"]),
        (["E101/E999"], ["e101", "e999"]),
        (["F7"], ["f7/f8"]),
        (["42"], ["42"]),
        (["12-3"], ["12-3"]),
        (["A-5"], ["a-5"]),
        (["A5"], ["a5"]),
    ],
)
def test_a_code_is_read_as_the_stored_one_unless_it_is_stored_itself(typed, read):
    held = CodeSpelling(["e101", "e204", "0042", "1-23", "a5", "a-5", "f7/f8"])
    assert [word.term for word in held.read(typed)] == read
