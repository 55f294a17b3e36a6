"""Every later release must open the bases in tests/fixtures."""

import shutil
from pathlib import Path

import pytest

import cbr
from casebase.model import Repair
from casebase.store.cases import STORED, Selection
from casebase.store.checking import Checked, check_base
from casebase.store.documents import MACHINES, documents
from casebase.store.migrations import FORMAT_VERSION
from casebase.store.queries import get_query, open_queries

FIXTURES = Path(__file__).parents[2] / "fixtures"
EACH_FORMAT = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))


@pytest.fixture
def base(version, tmp_path):
    fixture = FIXTURES / f"format-{version}.db"
    assert fixture.exists(), "run tests/fixtures/make_base.py"
    assert fixture.stat().st_size < 300_000
    with cbr.open(shutil.copy(fixture, tmp_path)) as base:
        yield base


def test_no_fixture_is_left_out():
    assert len(list(FIXTURES.glob("format-*.db"))) == FORMAT_VERSION


@EACH_FORMAT
def test_it_has_the_schema_of_a_new_base(base, tmp_path):
    """A change of schema needs a new format version, with its migration and its fixture."""
    schema = "SELECT type, name, sql FROM sqlite_schema ORDER BY name"
    with cbr.open(tmp_path / "new.db", create=True) as new:
        assert list(base.store.execute(schema)) == list(new.store.execute(schema))


@EACH_FORMAT
def test_it_opens_whole(base):
    assert check_base(base.store) == Checked(10, 4, [], [])
    cases = list(base.cases(Selection(STORED)))
    assert [case.id for case in cases if case.state == "retired"] == [9]
    assert cases[0].repairs == (Repair("Grease", "not-fixed"), Repair("Replace bearing", "fixed"))
    assert (cases[0].key, cases[0].severity, cases[1].pinned) == ("007", "7 mil", True)
    assert (cases[4].diagnosis, cases[4].evidence.codes) == ("overload trip", ("0042", "E-101"))
    assert (cases[5].evidence.text, cases[5].meta) == (
        "Öl drips at the seal",
        {"meta_site": "North"},
    )
    assert cases[6].evidence.measurements == {"iron": 80.5, "colour": "dark"}
    assert get_query(base.store, "q1").case_id == 10
    assert [query.id for query in open_queries(base.store)] == ["q2"]
    assert len(documents(base.store, MACHINES)) == 1
    assert base.method().name == "knn"


@EACH_FORMAT
def test_it_answers_from_every_kind_of_evidence(base):
    for case in base.cases():
        evidence = case.evidence
        answer = base.diagnose(
            recording=evidence.recording and evidence.recording.attachment,
            series=evidence.series,
            codes=evidence.codes,
            text=evidence.text,
            measurements=evidence.measurements,
            rpm=evidence.rpm,
        )
        assert answer.cases[0].id == case.id


@EACH_FORMAT
def test_its_work_can_go_on(base):
    base.undo()
    assert base.case(5).diagnosis == "trip"
    assert base.confirm("q2", "trip").id == 11
