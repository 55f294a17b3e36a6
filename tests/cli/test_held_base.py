"""A base that another program holds, long reads of our own, and what a killed command leaves."""

import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import cbr
from casebase import export
from casebase.drafts import draft_in
from casebase.errors import InputError
from casebase.store import checking
from casebase.store.connection import Store
from casebase.store.waiting import is_busy
from cbr.engine.failures import explained

HOT = ("--set", "oil temp=81", "--set", "vibration=7.1")
ADD = ("add", "--diagnosis", "leak", *HOT)


@contextmanager
def held(path, how="BEGIN"):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute(how)
        other.execute("SELECT count(*) FROM cases").fetchall()
        yield other


@contextmanager
def waiting(command, *arguments):
    """The command, once it has said that it waits."""
    start = "import signal as s, cbr.cli.app as a; s.signal(2, s.default_int_handler); a.main()"
    line = [sys.executable, "-c", start, command, "plant.db", *arguments]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        try:
            assert any(said.startswith("Waiting for plant.db") for said in run.stderr)
            yield run
        finally:
            run.kill()


@pytest.mark.parametrize("how", ["BEGIN", "BEGIN IMMEDIATE"])
def test_a_query_that_cannot_be_kept_is_answered(pumps, how):
    with held(pumps.path, how):
        answer = pumps.ask(*HOT)
    assert (answer["diagnoses"][0]["diagnosis"], answer["query_id"]) == ("bearing wear", None)
    assert "held by another program" in answer["warnings"][-1]
    assert pumps.ask(*HOT)["query_id"] == "q1"


@pytest.mark.full
def test_the_answer_is_printed_before_the_query_is_kept(pumps):
    with held(pumps.path) as other, waiting("diagnose", *HOT) as run:
        assert any("bearing wear" in line for line in run.stdout)
        other.rollback()
        assert "confirm plant.db q1" in run.stdout.read()


@pytest.mark.full
def test_a_waiting_writer_lets_readers_in_and_goes_on_afterwards(pumps):
    with held(pumps.path) as other, waiting(*ADD) as run:
        assert len(pumps.listed()) == 6
        other.rollback()
        assert run.wait() == 0
    assert len(pumps.listed()) == 7


@pytest.mark.full
@pytest.mark.parametrize(("how", "command"), [("BEGIN", ADD), ("BEGIN EXCLUSIVE", ("list",))])
def test_ctrl_c_ends_the_wait(pumps, how, command):
    with held(pumps.path, how), waiting(*command) as run:
        run.send_signal(signal.SIGINT)
        assert run.wait() == 130
        assert "Traceback" not in run.stderr.read()
    assert len(pumps.listed()) == 6


def test_a_reader_who_comes_in_between_costs_the_change_but_leaves_no_lock(pumps):
    store = Store(pumps.path)
    with closing(sqlite3.connect(pumps.path, isolation_level=None)) as other:
        with pytest.raises(sqlite3.OperationalError) as refusal, store.writing(patience=0):
            store.execute("UPDATE cases SET notes = 'lost'")
            other.execute("BEGIN")
            other.execute("SELECT * FROM cases").fetchall()
        assert is_busy(refusal.value)
        assert Store(pumps.path, patience=0).value("SELECT count(notes) FROM cases") == 0


@pytest.mark.parametrize("work", ["check", "backup", "export", "cases"])
def test_a_held_base_is_not_called_damaged(pumps, work):
    arguments = {"backup": [Path("b.db")], "export": [Path("out")]}.get(work, [])
    with cbr.Base.open(pumps.path, patience=0) as base:
        base.library()
        with held(pumps.path, "BEGIN EXCLUSIVE"), pytest.raises(sqlite3.Error) as refusal:
            if work == "cases":
                base.store.value("SELECT 1 FROM case_search('wear')")
            getattr(base, work)(*arguments)
    assert "held by another program" in explained(refusal.value)


@pytest.mark.parametrize(
    ("module", "step", "command", "said"),
    [(export, "_write", ("export", "out"), "6 cases"), (checking, "_pages", ("check",), "6 cases")],
)
def test_a_long_read_sees_one_state_and_holds_up_no_writer(
    pumps, monkeypatch, module, step, command, said
):
    def after_a_change(*arguments):
        with cbr.Base.open(pumps.path, patience=0) as base:
            base.add(diagnosis="leak", text="drips")
        return original(*arguments)

    original = getattr(module, step)
    monkeypatch.setattr(module, step, after_a_change)
    assert said in pumps(*command).out
    assert len(pumps.listed()) == 7


@pytest.mark.parametrize("command", [("export", "out"), ("backup", "out/b.db")])
def test_what_a_killed_command_left_is_cleared_away(pumps, command):
    Path("out").mkdir()
    killed = (
        "import os, pathlib, casebase.drafts as d\n"
        "with d.draft_in(pathlib.Path('out')) as it: (it / 'half').touch(); os._exit(1)"
    )
    subprocess.run([sys.executable, "-c", killed], check=False)
    assert list(Path("out").glob(".*/half"))
    pumps(*command)
    assert not list(Path("out").glob(".*"))


def test_an_export_under_way_is_left_alone(pumps):
    Path("out").mkdir()
    with draft_in(Path("out")) as draft:
        (draft / "half").touch()
        assert "Another export" in pumps.cli("export", "plant.db", "out", fails=True).err
        assert (draft / "half").exists()


def test_searches_and_filters_may_be_of_any_length(pumps):
    assert pumps.listed("--search", " ".join(f"word{n}" for n in range(1100))) == []
    assert pumps.listed("--search", "rotor " * 1100) == [4, 5]
    filters = [f"--where=oil temp!={n}" for n in range(51, 1151)]
    assert pumps.listed(*filters) == [4, 6]


def test_a_limit_of_sqlite_is_bad_input(pumps):
    with cbr.open(pumps.path) as base:
        base.store.db.conn.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 100_000)
        with pytest.raises(InputError, match="more than a case base can take"):
            base.add(diagnosis="leak", notes="drip " * 30_000, text="drips")
        with pytest.raises(InputError, match="more than a case base can take"):
            base.store.execute("SELECT * FROM cases LIMIT ?", [2**70])
