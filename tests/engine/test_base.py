"""The loop through `cbr.open`."""

from dataclasses import replace

import numpy as np
import pytest

import cbr
from casebase.errors import ConflictError, NotFoundError
from casebase.model import Attachment, Case, Evidence, Repair
from casebase.store.cases import Selection
from casebase.store.checking import check_base, clear_cache
from casebase.store.history import log
from cbr.engine.registering import import_machines
from cbr.plant.machine_table import MachineTable
from cbr.simulate.vibration import simulate
from cbr.simulate.vibration_machine import SimulatedMachine


@pytest.fixture
def base(tmp_path):
    with cbr.open(tmp_path / "plant.db", create=True, author="ann") as base:
        for diagnosis, heat in (("wear", 80), ("wear", 82), ("leak", 40), ("leak", 43)):
            base.add(diagnosis=diagnosis, heat=heat, machine=f"P-{heat % 2}")
        yield base


def test_the_loop(base):
    answer = base.diagnose(heat=np.float32(60), method="knn", k=1, where={"machine": "P-1"})
    assert [case.id for case in answer.cases] == [4]
    with cbr.open(base.store.path, author="bob") as other:
        case = other.confirm(answer.query_id, "crack", repair="Weld", outcome="fixed")
    assert (case.id, case.repairs) == (5, (Repair("Weld", "fixed"),))
    assert base.diagnose(heat=60, method="knn").diagnoses[0].diagnosis == "crack"
    assert [entry.author for entry in log(base.store, 2)] == ["bob", "ann"]
    assert [case.id for case in base.cases(Selection(search="weld"))] == [5]


def test_only_create_makes_a_base(tmp_path):
    with pytest.raises(cbr.InputError, match="no such case base"):
        cbr.open(tmp_path / "plant.db")
    assert not list(tmp_path.iterdir())
    cbr.open(tmp_path / "plant.db", create=True).close()
    with cbr.open(tmp_path / "plant.db") as base:
        assert base.diagnose(text="noise").status == "unknown"


def test_a_base_stays_the_same_when_the_working_folder_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with cbr.open("plant.db", create=True) as base:
        monkeypatch.chdir(tmp_path.parent)
        base.import_cases([Case(Evidence(), "wear")], "one")
        assert base.case(1).diagnosis == "wear"


def test_an_edit_of_an_outdated_revision_is_refused(base):
    seen = base.case(1)
    base.edit(1, {"notes": "first"}, seen.revision)
    with pytest.raises(ConflictError):
        base.edit(1, {"notes": "second"}, seen.revision)
    assert base.case(1).notes == "first"
    assert base.edit(1, {"notes": "first"}).revision == 2
    base.remove(1)
    with pytest.raises(NotFoundError):
        base.edit(1, {"notes": "third"})


def test_an_edit_does_not_overwrite_one_that_came_while_its_file_was_read(base):
    def slow_upload(name):
        base.edit(1, {"notes": "meanwhile"})
        return Attachment.from_bytes(name, b"level\n" + b"1\n2\n" * 10)

    replace(base, attach=slow_upload).edit(1, {"series": "level.csv"})
    assert (base.case(1).notes, base.case(1).evidence.series.name) == ("meanwhile", "level.csv")


def test_features_follow_a_machine_that_changed_during_the_import(base):
    machine = SimulatedMachine("P-7")
    evidence = machine.evidence("p7", 8000, simulate(machine, "unbalance", seconds=1, rate=8000))
    register = Attachment.from_bytes("machines.csv", b"machine,rpm\nP-7,1480\n")

    def meanwhile(rows, *_):
        yield from rows
        with cbr.open(base.store.path) as other:
            import_machines(other, MachineTable(register, {}))

    case = Case(replace(evidence, rpm=None), "unbalance")
    replace(base, progress=meanwhile).import_cases([case], "one")
    used = base.library().query(4).features["recording"].values
    clear_cache(base.store)
    with cbr.open(base.store.path) as fresh:
        assert used == fresh.library().query(4).features["recording"].values


def test_numbers_of_any_type_are_the_same_row(base):
    for rpm in (1480, 1480.0, np.float64(1480)):
        base.import_cases([Case(Evidence(rpm=rpm), "wear")], "one")
    assert len(list(base.cases())) == 5
    assert check_base(base.store).problems == []
