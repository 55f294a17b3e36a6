import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.durability_kills import next_release
from casebase.errors import InputError
from casebase.model import Case, Evidence
from casebase.store.cases import Selection, find_cases
from casebase.store.changes import changing
from casebase.store.checking import check_base
from casebase.store.connection import Store
from casebase.store.importing import import_cases


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a 100% odd? näme #1.db"


def add(store, diagnosis):
    with changing(store, "ann", "add") as change:
        change.add(Case(Evidence(), diagnosis))


def import_rows(store, rows):
    return import_cases(store, rows, name="t", author="ann", types={}, feature_version=1)


def diagnoses(store):
    return [case.diagnosis for case in find_cases(store, Selection())]


def test_the_file_appears_with_the_first_change_and_is_one_file(path):
    store = Store(path, create=True)
    assert diagnoses(store) == []
    assert not path.exists()
    add(store, "wear")
    assert list(path.parent.iterdir()) == [path]
    assert diagnoses(Store(path)) == ["wear"]


@pytest.mark.parametrize("refused", [False, True])
def test_a_first_import_never_costs_a_writer_who_came_meanwhile(path, refused):
    def rows():
        yield 1, Case(Evidence(), "WEAR"), []
        add(Store(path, create=True), "wear")
        if refused:
            raise InputError("row 2")

    store = Store(path, create=True)
    if refused:
        with pytest.raises(InputError):
            import_rows(store, rows())
    else:
        import_rows(store, rows())
    add(store, "leak")
    assert diagnoses(Store(path)) == ["wear"] * (1 if refused else 2) + ["leak"]


def test_another_file_that_came_meanwhile_is_left_alone(path):
    store = Store(path, create=True)
    path.write_text("my notes")
    with pytest.raises(InputError, match="not a case base"):
        add(store, "wear")
    assert path.read_text() == "my notes"


def test_threads_share_a_store_from_before_its_file_exists(path):
    store = Store(path, create=True)

    def work(name):
        import_rows(store, [(1, Case(Evidence(), name), [])])
        add(store, name)
        return diagnoses(store).count(name)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, "abcdefgh")) == [2] * 8
    assert len(diagnoses(store)) == 16


def test_an_interrupted_change_leaves_nothing(path):
    store = Store(path, create=True)
    add(store, "wear")
    before = path.read_bytes()
    with pytest.raises(KeyboardInterrupt), store.writing():
        import_rows(store, [(1, Case(Evidence(), "leak"), [])])
        add(store, "crack")
        raise KeyboardInterrupt
    assert path.read_bytes() == before
    assert diagnoses(store) == ["wear"]


def test_an_older_base_is_migrated_once_and_the_older_release_then_stops(path, tmp_path):
    older = Store(path, create=True)
    add(older, "wear")
    with next_release(tmp_path):
        Store(path)
        newer = Store(path)
        assert newer.value("SELECT count(*) FROM remarks") == 1
        assert check_base(newer).problems == []
    with pytest.raises(InputError, match="Upgrade"):
        add(older, "leak")


def test_an_older_base_that_is_read_only_opens_unchanged(path, tmp_path):
    add(Store(path, create=True), "wear")
    path.chmod(0o444)
    before = path.read_bytes()
    with next_release(tmp_path):
        store = Store(path)
        assert store.value("SELECT count(*) FROM remarks") == 1
        with pytest.raises(InputError, match="read-only"):
            add(store, "leak")
    assert path.read_bytes() == before


def test_a_migration_that_fails_changes_nothing(path, tmp_path):
    add(Store(path, create=True), "wear")
    before = path.read_bytes()
    with next_release(tmp_path):
        [script] = tmp_path.glob("schema/*/remarks.sql")
        script.write_text(script.read_text() + "DROP TABLE nothing_like_it;\n")
        with pytest.raises(sqlite3.OperationalError):
            Store(path)
    assert path.read_bytes() == before
