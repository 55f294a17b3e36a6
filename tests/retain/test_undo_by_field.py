"""Undo takes back what a change did, and keeps later changes to other fields."""

import pytest

import cbr
from casebase.errors import ConflictError
from casebase.store.cases import get_case
from cbr.engine.machine_editing import save_machine
from cbr.engine.machines import known_machine
from cbr.engine.merging import merge_diagnoses


@pytest.fixture
def base(tmp_path):
    with cbr.open(tmp_path / "base.db", create=True) as base:
        for diagnosis in ("rub", "rubbing", "rubbing"):
            base.add(diagnosis=diagnosis, text="squeals", heat=50, load=3)
        yield base


def made(base, step, *arguments):
    step(*arguments)
    return base.last_change()


def set_states(base, state, reason, *numbers, action="maintain"):
    with base.changing(action, f"made {state}") as change:
        for number in numbers:
            change.set_state(number, state, reason)
    return change.id


def states(base):
    return [get_case(base.store, number).state for number in (1, 2, 3)]


def test_a_note_does_not_block_undoing_a_pruning(base):
    pruning = set_states(base, "retired", "redundant", 1, 2, 3)
    base.edit(1, {"notes": "seen twice"})
    set_states(base, "active", None, 2, action="review")
    removal = made(base, base.remove, 3)
    base.undo(pruning)
    assert (states(base), base.case(1).notes) == (["active", "active", "removed"], "seen twice")
    base.undo(removal)
    assert states(base) == ["active"] * 3


def test_a_later_verdict_on_the_case_is_a_clash(base):
    pruning = set_states(base, "retired", "redundant", 1, 2)
    set_states(base, "retired", "wrong", 2, action="review")
    with pytest.raises(ConflictError, match=r"change 5 .* the state of case 2"):
        base.undo(pruning)
    assert states(base) == ["retired", "retired", "active"]


def test_a_merge_is_undone_around_later_repairs(base):
    merge = made(base, merge_diagnoses, base, ["rubbing"], "rub")
    base.edit(2, {"repair": "Realign", "outcome": "fixed", "severity": "slight"})
    relabelling = made(base, base.edit, 3, {"diagnosis": "whirl"})
    base.edit(3, {"notes": "later"})
    with pytest.raises(ConflictError, match=f"change {relabelling} .* the diagnosis of case 3"):
        base.undo(merge)
    base.undo(relabelling)
    base.undo(merge)
    assert [case.diagnosis for case in base.cases()] == ["rub", "rubbing", "rubbing"]
    assert (base.case(2).repair, base.case(2).severity) == ("Realign", "slight")
    assert base.case(3).notes == "later"


def test_each_measurement_is_a_field(base):
    first = made(base, base.edit, 1, {"heat": 60, "notes": "hot"})
    base.edit(1, {"load": 4, "text": "squeals loudly"})
    base.undo(first)
    case = base.case(1)
    assert (case.evidence.measurements, case.notes) == ({"heat": 50, "load": 4}, None)
    assert case.evidence.text == "squeals loudly"


def test_a_removal_is_undone_though_one_case_is_back(base):
    removal = made(base, base.remove, 1, 2)
    set_states(base, "review", None, 1, action="restore")
    base.undo(removal)
    assert states(base) == ["review", "active", "active"]


def test_adding_is_undone_after_a_merge_but_not_after_work_on_the_case(base):
    merge = made(base, merge_diagnoses, base, ["rubbing"], "rub")
    base.edit(3, {"notes": "would be lost"})
    with pytest.raises(ConflictError, match="edited case 3"):
        base.undo(3)
    base.undo(2)
    base.undo(merge)
    assert states(base) == ["active", "removed", "active"]


def test_a_machine_s_facts_are_fields(base):
    def edit(**facts):
        save_machine(base, {"machine": "M", **facts}, known_machine(base, "M").revision)
        return base.last_change()

    save_machine(base, {"machine": "M", "rpm": 1480, "alarm": 6, "trip": 9}, None)
    speed, alarm = edit(rpm=990), edit(alarm=3)
    edit(trip=4, power=55)
    base.undo(speed)
    assert known_machine(base, "M").machine.facts == {
        "rpm": 1480,
        "alarm": 3,
        "trip": 4,
        "power": 55,
    }
    with pytest.raises(ConflictError, match="trip of M"):  # the alarm would lie above it
        base.undo(alarm)
