import pytest

from casebase.glossary import Glossary

SHIPPED = Glossary.shipped()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Mtr tripped O/L", "motor trip overload"),
        ("limit sw u/s", "limit switch failed"),
        ("BRGS seizing; O-rings weep", "bearing stuck; o ring leak"),
        ("won’t start, keeps cutting out", "no start, keeps trip"),
        ("belt cut. Out of spares", "belt cut. out of spares"),
        ("PP-101 ram air door", "pp-101 ram air door"),
        ("насос шумит", "насос шумит"),
    ],
)
def test_shorthand_is_spelt_out(typed, meant):
    assert SHIPPED.expanded(typed) == meant


def test_every_meaning_is_spelt_out_already():
    assert [each for each in SHIPPED.entries.values() if SHIPPED.expanded(each) != each] == []


def test_variants_mean_the_same_in_both_directions():
    assert {"bearing", "brgs"} < set(SHIPPED.variants("BRG"))
    assert "dripping" in SHIPPED.variants("leak")
    assert SHIPPED.variants("zither") == ["zither"]


def test_a_plants_entries_win_and_may_use_shorthand():
    own = SHIPPED.extended({"Big Bertha": "hyd press", "ram": "ram", "blower": "air pmp"})
    assert own.expanded("big-bertha rams, blowers") == "hydraulic press ram, air pump"
    assert own.digest != SHIPPED.digest
