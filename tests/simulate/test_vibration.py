import io
from collections import Counter

import numpy as np
import pytest
from scipy.io import wavfile
from sklearn.ensemble import ExtraTreesClassifier

from casebase.errors import InputError
from casebase.model import Recording
from cbr.features.recording import is_portable, recording_features
from cbr.simulate.plant import new_recording, plant_recordings
from cbr.simulate.textbook import textbook_cases
from cbr.simulate.vibration import FAULTS, SimulatedMachine, simulate


@pytest.fixture(scope="module")
def textbook():
    return list(textbook_cases())


@pytest.fixture(scope="module")
def plant():
    return list(plant_recordings())


def portable_features(case):
    rate, samples = wavfile.read(io.BytesIO(case.evidence.recording.attachment.read()))
    found, _ = recording_features(Recording(samples.astype("f4")[:, None], rate), case.evidence)
    return {name: value for name, value in found.items() if is_portable(name)}


def test_a_seed_fixes_the_recording():
    first, again, other = (simulate(SimulatedMachine(), "looseness", seed=s) for s in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_machine_cannot_have_the_fault_of_a_part_that_it_lacks():
    with pytest.raises(InputError, match="choose from healthy"):
        simulate(SimulatedMachine(), "gear tooth")


def test_the_textbook_has_every_fault_on_several_machines(textbook):
    machines = Counter(fault for fault, _ in {(c.diagnosis, c.evidence.machine) for c in textbook})
    assert machines.keys() == FAULTS.keys()
    assert min(machines.values()) >= 8
    assert all(case.simulated and case.evidence.rpm and case.evidence.orders for case in textbook)
    assert all(bool(case.repair) == (case.diagnosis != "healthy") for case in textbook)
    assert not any(repair.outcome for case in textbook for repair in case.repairs)
    assert sum(len(f.read()) for case in textbook for f in case.evidence.attachments) < 40e6


def test_the_new_recording_is_not_in_the_plant(plant):
    new = new_recording()
    assert new.evidence.recording not in [case.evidence.recording for case in plant]
    assert new.evidence.date > max(case.evidence.date for case in plant)
    assert new == new_recording()
    assert all(case.simulated for case in [new, *plant])
    assert {repair.outcome for case in plant for repair in case.repairs} == {"fixed", "not-fixed"}


def test_the_textbook_names_the_faults_of_the_plant(textbook, plant):
    textbook = [case for case in textbook if case.evidence.recording]
    rows = [portable_features(case) for case in textbook + plant]
    names = sorted({name for row in rows for name in row})
    table = np.array([[row.get(name, -60) for name in names] for row in rows])
    trees = ExtraTreesClassifier(50, random_state=0)
    trees.fit(table[: len(textbook)], [case.diagnosis for case in textbook])
    assert trees.score(table[len(textbook) :], [case.diagnosis for case in plant]) >= 0.9
