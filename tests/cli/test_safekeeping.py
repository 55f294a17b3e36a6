"""Files that are no base, damaged or read-only bases, full disks, `backup` and `check`."""

import resource
import shutil
import sqlite3
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from casebase.store.migrations import FORMAT_VERSION
from cbr.engine.memory import Memory

HOT = ("--set", "oil temp=81", "--set", "vibration=7.1")
COMMANDS = [("list",), ("check",), ("diagnose", *HOT), ("import", "table.csv"), ("backup", "b.db")]
CYCLE = "level\n" + "".join(f"{t % 7}\n" for t in range(40))


def tamper(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def without_id(answer):
    return answer | {"query_id": None}


@contextmanager
def no_file_beyond(size):
    """The nearest thing to a full disk that needs no privileges."""
    before, caching = resource.getrlimit(resource.RLIMIT_FSIZE), sys.dont_write_bytecode
    sys.dont_write_bytecode = True  # or Python would leave cut .pyc files
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        sys.dont_write_bytecode = caching


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("diagnosis,x\n" * 100), "is not a case base"),
        (lambda path: path.write_text("\n"), "is not a case base"),
        (lambda path: (path.unlink(), tamper(path, "CREATE TABLE t (x)")), "is not a case base"),
        (lambda path: path.write_bytes(path.read_bytes()[:50]), "left as it is"),
        (lambda path: path.write_bytes(path.read_bytes()[:8192]), "cut short"),
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "cut short"),
        (lambda path: tamper(path, f"PRAGMA user_version = {FORMAT_VERSION + 1}"), "Upgrade"),
    ],
    ids=["text", "one byte", "other database", "cut header", "cut", "cut last page", "newer"],
)
def test_what_is_no_base_of_ours_is_refused_untouched(pumps, spoil, cause):
    spoil(pumps.path)
    for command in COMMANDS:
        message = pumps.refused(*command)
        assert "plant.db" in message
        assert cause in message


def test_an_empty_file_is_no_base_but_may_become_one(pumps):
    pumps.path.write_bytes(b"")
    assert "plant.db is empty" in pumps.refused("list")
    pumps("add", "--diagnosis", "wear")
    assert pumps.listed() == [1]


@pytest.mark.parametrize("arrays", ["x''", "zeroblob(500)", "substr(arrays, 1, 200)", "'text'"])
def test_a_damaged_snapshot_is_learned_again(pumps, arrays):
    expected = without_id(pumps.ask(*HOT))
    tamper(pumps.path, f"UPDATE snapshots SET arrays = {arrays}")
    assert without_id(pumps.ask(*HOT)) == expected


@pytest.mark.parametrize("stale", ["", "UPDATE features SET version = 0; DELETE FROM snapshots"])
def test_a_read_only_base_answers_and_refuses_changes(pumps, stale):
    expected = without_id(pumps.ask(*HOT))
    tamper(pumps.path, stale)
    pumps.path.chmod(0o444)
    before = pumps.path.read_bytes()
    assert pumps.ask(*HOT) == expected
    assert "cbr confirm" not in pumps("diagnose", *HOT).out
    pumps("check")
    pumps("backup", "writable.db")
    pumps.cli("remove", "writable.db", 1)
    for command in (("remove", 1), ("import", "table.csv"), ("confirm", "q1", "--diagnosis", "a")):
        assert "read-only" in pumps.refused(*command)
    assert pumps.path.read_bytes() == before


def test_a_read_only_base_that_a_killed_writer_left_answers_as_before(pumps):
    expected = without_id(pumps.ask(*HOT))
    Path("rescued").mkdir()
    with closing(sqlite3.connect(pumps.path)) as writer:
        writer.execute("PRAGMA cache_size = 1")  # so that the change reaches the file
        writer.execute("UPDATE cases SET diagnosis = 'half done', notes = zeroblob(50000)")
        for name in ("plant.db", "plant.db-journal"):
            shutil.copy(name, "rescued")
    pumps.path = Path("rescued/plant.db")
    pumps.path.chmod(0o444)
    before = pumps.path.read_bytes()
    assert b"half done" in before
    assert pumps.ask(*HOT) == expected
    assert pumps.path.read_bytes() == before


@pytest.mark.parametrize("room", ["for the journal", "for nothing"])
def test_a_full_disk_changes_nothing(pumps, room):
    query, long = pumps.ask(*HOT)["query_id"], "word " * 10_000
    Path("long.csv").write_text(f"diagnosis,notes\nwear,{long}\n")
    with no_file_beyond(pumps.path.stat().st_size if room == "for the journal" else 4096):
        for command in (
            ("import", "long.csv"),
            ("add", "--diagnosis", "wear", "--text", long),
            ("edit", 1, "--text", long),
            ("confirm", query, "--diagnosis", "wear", "--notes", long),
        ):
            message = pumps.refused(*command)
            assert "plant.db" in message
            assert "free space" in message
    pumps("import", "long.csv")


def test_a_full_disk_still_answers_but_makes_no_backup(pumps):
    expected = pumps.ask(*HOT)
    tamper(pumps.path, "DELETE FROM snapshots; UPDATE features SET version = 0")
    with no_file_beyond(8192):  # the captured answer is a file too
        answer = pumps.ask(*HOT)
        assert "Cannot back up to copy.db" in pumps.refused("backup", "copy.db")
    assert (answer["cases"], answer["query_id"]) == (expected["cases"], None)
    assert "could not be kept" in answer["warnings"][-1]


@pytest.mark.parametrize("error", [sqlite3.OperationalError("disk full"), MemoryError(), OSError()])
def test_trouble_after_a_change_is_saved_is_no_failure(pumps, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(Memory, "refresh", fail)
    assert "Added case 7" in pumps("add", "--diagnosis", "crack", *HOT).out
    assert pumps.listed()[-1] == 7


def test_a_backup_holds_everything_and_replaces_nothing(pumps):
    query = pumps.ask(*HOT)["query_id"]
    pumps("remove", 6)
    pumps.path.chmod(0o600)
    assert pumps.json("backup", "copy.db") == [{"backup": "copy.db", "cases": 5}]
    assert Path("copy.db").stat().st_mode & 0o777 == 0o600
    for target in ("copy.db", "plant.db", "table.csv", "."):
        assert "exists" in pumps.refused("backup", target)
    assert "Cannot back up" in pumps.refused("backup", "no folder/copy.db")
    pumps.path = Path("copy.db")
    pumps("undo")
    pumps("confirm", query, "--diagnosis", "dry")
    assert pumps.listed() == [1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(
    ("damage", "finding"),
    [
        ("UPDATE cases SET machine = 'P-0' WHERE id = 2", "Case 2 is not as it was saved"),
        ("UPDATE cases SET observations = '{' WHERE id = 2", "Case 2 is not as it was saved"),
        ("UPDATE attachments SET data = x'00'", "cycle.csv of case 7 is damaged"),
        ("DELETE FROM attachments", "cycle.csv of query q1 is missing"),
        ("DELETE FROM changes WHERE action = 'add'", "cases that refer to missing changes"),
        ("UPDATE queries SET answer = '{'", "Query q1 cannot be read"),
        ("UPDATE readings SET rpm = 5", "Query q1 is not as it was saved"),
        ("DROP TABLE votes", "table votes is missing"),
    ],
)
def test_check_names_damage_and_export_passes_none_on(pumps, damage, finding):
    Path("cycle.csv").write_text(CYCLE)
    pumps("add", "--diagnosis", "stuck", "--series", "cycle.csv")
    pumps.ask("--series", "cycle.csv")
    assert "is sound: 7 cases, 1 file." in pumps("check").out
    tamper(pumps.path, damage)
    [found] = pumps.cli("check", pumps.path, "--json", fails=True).json
    assert not found["ok"]
    assert finding in " ".join(found["problems"])
    if "attachments" in damage or "observations" in damage:
        assert "cbr check" in pumps.refused("export", "out")


def test_an_overwritten_page_is_found_and_not_backed_up(pumps):
    with closing(sqlite3.connect(pumps.path)) as connection:
        [(page,)] = connection.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'cases'")
    with pumps.path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    assert "is damaged" in pumps.cli("check", pumps.path, fails=True).err
    for command in (("list",), ("diagnose", *HOT), ("backup", "copy.db")):
        assert "cbr check" in pumps.refused(*command)


@pytest.mark.parametrize(
    "damage", ["UPDATE features SET packed = x'00' WHERE case_id = 2", "DELETE FROM layouts"]
)
def test_a_damaged_cache_can_be_cleared(pumps, damage):
    expected = without_id(pumps.ask(*HOT))
    tamper(pumps.path, damage)
    assert "--clear-cache" in pumps.refused("diagnose", *HOT)
    assert "no case is lost" in pumps.cli("check", pumps.path, fails=True).err
    pumps("check", "--clear-cache")
    assert without_id(pumps.ask(*HOT)) == expected
