"""A format 1 base that has seen work opens whole."""

import hashlib
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import orjson
import pytest

import cbr
from casebase.model import Attachment, Evidence, RecordingFile
from casebase.store.alerts import list_alerts
from casebase.store.cases import Selection, find_ids
from casebase.store.checking import check_base
from casebase.store.format_1 import _HASHED
from casebase.store.history import case_history
from casebase.store.models import load_model, load_ranking
from casebase.store.queries import get_query, query_of
from casebase.store.snapshots import from_bytes
from casebase.store.streams import readings_between
from tests.fixtures.make_used_base import TABLES

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture
def path(tmp_path):
    return Path(shutil.copy(FIXTURES / "used-format-1.db", tmp_path))


@pytest.fixture
def base(path):
    with cbr.open(path) as base:
        yield base


@pytest.mark.parametrize(("name", "rows"), [("plain.csv", 31), ("updated.csv", 1)])
def test_its_tables_add_nothing_though_their_cases_were_edited_or_pinned(base, path, name, rows):
    (table := path.with_name(name)).write_text(TABLES[name])
    base.edit(32, {"notes": "seen"})
    report = base.import_table(table)
    assert (report.added, report.updated, report.skipped) == (0, 0, rows)


def test_its_two_words_for_healthy_become_the_first(path):
    with closing(sqlite3.connect(path)) as db, db:
        db.row_factory = sqlite3.Row
        row = dict(db.execute("SELECT * FROM cases WHERE id = 3").fetchone())
        row["diagnosis_key"] = "normal"
        content = hashlib.sha256(orjson.dumps([row[name] for name in _HASHED])).digest()[:16]
        db.execute(
            "UPDATE cases SET diagnosis = 'Normal', diagnosis_key = 'normal', content = ?1,"
            " origin = ?1 WHERE id = 3",
            [content],
        )
    (table := path.with_name("plain.csv")).write_text(TABLES["plain.csv"])
    with cbr.open(path) as base:
        assert base.case(3).diagnosis == "healthy"
        assert 3 in find_ids(base.store, Selection(where={"diagnosis": "normal"}))
        assert check_base(base.store).problems == []
        assert base.import_table(table).added == 0


def test_its_history_is_shown_and_can_be_undone_to_the_start(base):
    assert case_history(base.store, 1)[-1].fields == {
        "measurements": ('{"heat":20.0}', '{"heat":19.0}'),
        "text": (None, "cool"),
    }
    base.undo()
    assert base.case(1).evidence == Evidence(measurements={"heat": 20.0}, machine="P 101")
    base.undo()
    assert base.case(32).evidence.measurements == {"heat": 51.0}
    assert check_base(base.store).problems == []
    for _ in range(4):
        base.undo()
    assert not list(base.cases()) and not base.register().machines


def test_its_alert_is_there(base):
    [alert] = list_alerts(base.store)
    assert readings_between(base.store, alert.stream_id, alert.first_row, alert.last_row)
    assert query_of(base.store, get_query(base.store, alert.query_id).evidence) == alert.query_id


def test_its_model_and_ranking_are_kept(base):
    assert from_bytes(load_model(base.store))["name"] == "features/knn"
    assert load_ranking(base.store)


def test_two_spellings_are_one_machine_and_keep_their_facts(base):
    assert len(find_ids(base.store, Selection(where={"machine": "P101"}))) == 32
    register = base.register()
    assert [register.find(name).facts["rpm"] for name in ("p 101", "p101")] == [1480, 2960]
    evidence = Evidence(RecordingFile(Attachment.from_bytes("a.wav", b"")), machine="P101")
    assert "are one machine" in register.hints(evidence)[0]


def test_it_is_read_and_left_unchanged_when_it_is_read_only(path):
    path.chmod(0o444)
    before = path.read_bytes()
    with cbr.open(path) as base:
        assert find_ids(base.store, Selection(search="COOL")) == [1]
        assert base.diagnose(heat=51).diagnoses[0].diagnosis == "hot"
    assert path.read_bytes() == before


def test_damage_is_neither_hidden_nor_in_the_way(path):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(
            "UPDATE cases SET measurements = '{' WHERE id = 2;"
            "UPDATE cases SET rpm = 5 WHERE id = 3;"
            "UPDATE cases SET repairs = '[' WHERE id = 4;"
            "UPDATE queries SET evidence = '{';"
        )
    with cbr.open(path) as base:
        damaged = [problem.split(" is not")[0] for problem in check_base(base.store).problems]
    assert damaged == ["Case 2", "Case 3", "Case 4", "Query q1"]
