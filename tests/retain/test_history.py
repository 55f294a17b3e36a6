import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

import cbr
from casebase.errors import InputError
from casebase.store.cases import STORED, Selection
from casebase.store.changes import last_change
from casebase.store.rows import case_row
from cbr.engine import curation, merging
from cbr.engine.confirming import retention_policy, set_retention_policy

KEYED = "id,x,y,diagnosis"


def test_undo_names_each_change_and_restores_it(plant):
    steps = [
        ("edited case 1", lambda: plant("edit", 1, "--set", "x=4", "--diagnosis", "rub")),
        ("removed case 2", lambda: plant("remove", 2)),
        ("imported", lambda: plant.load([(1, 1, "rub", "", "")])),
        ("merged RUB", lambda: plant("merge", "RUB", "--into", "Imbalance")),
        ("merged the", lambda: plant("merge", "mend imbalance", "--into", "Trim", "--repairs")),
        ("confirmed q1", lambda: plant.confirm(plant.ask(0, 0), "rub")),
        ("pinned case 3", lambda: plant("pin", 3)),
    ]
    states = []
    for _, step in steps:
        states.append(plant.cases())
        step()
    assert [plant.cases()[61]["diagnosis"], plant.cases()[21]["repair"]] == ["imbalance", "Trim"]
    for name, _ in reversed(steps):
        assert name in plant("undo").out
        assert plant.cases() == states.pop()
    assert [query["query_id"] for query in plant.json("queries")] == ["q1"]


def test_undo_refuses_what_later_changes_depend_on(plant):
    plant("edit", 1, "--diagnosis", "rub")  # change 3
    plant("edit", 2, "--diagnosis", "rub")
    plant("edit", 1, "--diagnosis", "whirl")
    assert "change 5 (edited case 1) depends" in plant("undo", 3, fails=True).err
    assert "depends" in plant("undo", 1, fails=True).err
    plant("undo", 4)
    assert plant.cases()[2]["diagnosis"] == "bearing wear"
    for number in (4, 6, 99, 10**30):
        plant("undo", number, fails=True)


def test_pruning_depends_on_the_cases_that_it_kept(plant):
    plant.load([(0, 0, "bearing wear", "", "")])
    plant("pin", 61)
    plant("maintain", "--apply")
    plant("undo", 4)
    assert "by drop4) depends" in plant("undo", 3, fails=True).err


def test_an_undone_update_can_be_made_again(plant):
    plant.load([("a", 1, 1, "rub")], header=KEYED)
    for _ in range(2):
        plant.load([("a", 2, 2, "rub")], "--update", header=KEYED)
        assert plant.cases()[61]["measurements"]["x"] == 2
        plant("undo")
        assert plant.cases()[61]["measurements"]["x"] == 1


def test_a_removal_whose_id_was_taken(plant):
    plant.load([("a", 1, 1, "rub")], header=KEYED)
    plant("remove", 61)
    plant("add", "--set", "id=a", "--set", "x=2", "--diagnosis", "rub")
    assert "a later case has the id" in plant("undo", 4, fails=True).err


def test_a_query_is_never_two_cases(plant):
    answer = plant.ask(0, 0)
    plant.confirm(answer, "rub")
    plant("remove", 61)
    assert plant.confirm(answer, "whirl")["id"] == 61
    assert "depends" in plant("undo", 4, fails=True).err


def test_a_case_s_history(plant, monkeypatch):
    monkeypatch.setenv("CBR_AUTHOR", "Ana")
    plant("edit", 1, "--diagnosis", "[red]rub")
    plant("undo")
    imported, edit, undo = plant.json("history", 1)
    assert (imported["action"], edit["author"], edit["undone_by"]) == ("import", "Ana", undo["id"])
    assert edit["fields"] == {"diagnosis": ["bearing wear", "[red]rub"]}
    assert "diagnosis: [red]rub -> bearing wear" in plant("history", 1).out
    assert [entry["id"] for entry in plant.json("history", "--limit", 2)] == [4, 3]
    assert "Did you mean imbalance" in plant("merge", "imbalanse", "--into", "x", fails=True).err
    plant("merge", "imbalance", "--into", " ", fails=True)


def test_purging_frees_only_the_files_that_nothing_uses(plant):
    for n in range(5):
        Path(f"{n}.csv").write_text("flow\n" + "\n".join(str(n + t % 7) for t in range(30)))
    plant("add", "--series", "0.csv", "--diagnosis", "rub")
    plant("edit", 61, "--series", "1.csv")
    plant("remove", 61)
    for n in range(5):
        plant("diagnose", "--series", f"{n}.csv")
    plant("confirm", "q3", "--diagnosis", "rub")
    assert plant.json("queries", "--purge", "--older-than", 1)[0]["queries"] == 0
    [purged] = plant.json("queries", "--purge")
    assert (purged["queries"], purged["files"]) == (4, 2)
    with closing(sqlite3.connect("base.db")) as db:
        left = {data for (data,) in db.execute("SELECT data FROM attachments")}
    assert left == {Path(f"{n}.csv").read_bytes() for n in range(3)}
    assert plant.json("queries") == []
    plant("confirm", "q1", "--diagnosis", "rub", fails=True)


STEPS = {
    "add": lambda base, n, name: base.add(x=n, diagnosis=name),
    "edit": lambda base, n, name: base.edit(n, {"diagnosis": name, "x": n}),
    "remove": lambda base, n, name: base.remove(n),
    "reject": lambda base, n, name: curation.reject(base, [n]),
    "merge": lambda base, n, name: merging.merge_diagnoses(base, ["rub"], name),
    "policy": lambda base, n, name: set_retention_policy(base, ["all", "review"][n % 2]),
}
NAMES = st.sampled_from(["rub", "Rub", "whirl"])
SOME_STEPS = st.lists(st.tuples(st.sampled_from([*STEPS]), st.integers(1, 3), NAMES), max_size=8)


def contents(base):
    return retention_policy(base), [(c.id, case_row(c)) for c in base.cases(Selection(STORED))]


@given(SOME_STEPS, st.lists(st.integers(1, 9), max_size=4))
def test_any_changes_can_be_taken_back(steps, out_of_order):
    with tempfile.TemporaryDirectory() as folder, cbr.open(f"{folder}/b", create=True) as base:
        before = {}
        for step, n, name in [("add", 1, "rub"), *steps]:
            before[last_change(base.store) + 1] = contents(base)
            with suppress(InputError):
                STEPS[step](base, n, name)
        last = last_change(base.store)
        assert base.undo().id == last
        assert contents(base) == before[last]
        standing = last - 1
        for number in out_of_order:
            with suppress(InputError):
                base.undo(number)
                standing -= 1
            names = base.library().diagnoses
            assert not {"rub", "Rub"} <= set(names)
        for _ in range(standing):
            base.undo()
        assert contents(base) == before[1]
