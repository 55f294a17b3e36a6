"""`list --search` and `--where`."""

import pytest

import cbr
from casebase.errors import InputError
from casebase.model import Case, Evidence, Finding
from casebase.store.cases import Selection
from casebase.where import parse_where

CASES = [
    Case(
        Evidence(
            text="mtr brg noisy", codes=("E101",), machine="P 101", date="2025-01-01T10:00:00"
        ),
        "wear",
        key="WO-77",
        meta={"cost": "60", "Lot": "0042", "Due": "2025-02-01", "Site": "Northgate"},
    ),
    Case(
        Evidence(text="cooling pump 101 leaking", machine="F-2", date="2025-03-31T23:00:00"),
        findings=[Finding("leak", "7 mil"), Finding("soft foot", component="shim")],
        meta={"cost": "500.00", "Lot": "42"},
    ),
    Case(Evidence(text="hums", machine="P-101", date="2025-04-01"), "", meta={"cost": "1801.08"}),
]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    with cbr.open(tmp_path_factory.mktemp("search") / "plant.db", create=True) as base:
        base.import_cases(CASES, "three")
        yield base


def found(base, search="", where=()):
    return [case.id for case in base.cases(Selection(where=parse_where(where), search=search))]


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ("motor bearing", [1]),
        ("P101", [1, 3]),
        ("p-101", [1, 3]),
        ("E-101", [1]),
        ("wo77", [1]),
        ("2025-03", [2]),
        ("northgate", [1]),
        ("shim soft", [2]),
        ("#3", [3]),
        ("42", [2]),
        ("lkg", [2]),
        ('"( OR', []),
        pytest.param(" ".join(f"word{n}" for n in range(1100)), [], id="many words"),
        pytest.param("hums " * 1100, [3], id="one word many times"),
    ],
)
def test_search(base, search, expected):
    assert found(base, search) == expected


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (["date>2025-01-01"], [2, 3]),
        (["date<=2025-03"], [1, 2]),
        (["date=2025-03"], [2]),
        (["date>=2025-01-01 10:00", "date<2025-04-01"], [1, 2]),
        (["cost>=500"], [2, 3]),
        (["cost>60", "cost<1000"], [2]),
        (["cost=500"], [2]),
        (["lot=42"], [2]),
        (["due<2025-03"], [1]),
        (["severity>5"], [2]),
        (["machine!=p101"], [2, 3]),
        (["id!=WO-77", "diagnosis!=soft foot"], [3]),
        (["diagnosis!=wear", "diagnosis!=leak"], [3]),
        (["diagnosis="], [3]),
        (["site!="], [1]),
    ],
)
def test_where(base, where, expected):
    assert found(base, where=where) == expected


@pytest.mark.parametrize(
    ("where", "message"),
    [("date>soon", "2025-03-04"), ("cost>", "Add a value"), ("cost", "NAME"), ("cots>1", "cost")],
)
def test_a_bad_filter_is_named(base, where, message):
    with pytest.raises(InputError, match=message):
        found(base, where=[where])


def test_a_query_takes_ranges(base):
    answer = base.diagnose(text="noisy leaking", where={"cost<": 100}, keep=False, method="knn")
    assert [case.id for case in answer.cases] == [1]


def test_a_listing_shows_what_an_order_took_and_that_it_has_no_cause(base, cli):
    listing = cli("list", base.path, "--where", "cost>1000").out
    assert "(no cause on record)" in listing and "1,801.08" in listing
    assert cli("show", base.path, 3, "--json").json[0]["cost"] == 1801.08


def test_shorthand_is_found_by_the_end_of_its_meaning(shell):
    shell.load("diagnosis,text\nfouling,PHE runs hot\nwear,heat at the NDE of the ram\n")
    shell.cli("glossary", "add", shell.path, "PHE", "plate heat exchanger")
    sought = "heat exchanger", "cylinder", "plate", "drive end"
    assert [shell.listed("--search", words) for words in sought] == [[1], [2], [], []]
