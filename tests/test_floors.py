"""Accuracy and honesty on public data may not fall. docs/figures.md has today's figures."""

from dataclasses import replace

import pytest

from benchmarks import field, findings, headline
from benchmarks.headline_tasks import TASKS
from cbr.kinds.recording import transfer
from cbr.retrieve.learned import validation
from cbr.similarity import encoding

pytestmark = pytest.mark.full

# The least accuracy, and the least share of answers that are a `match`.
FLOORS = {
    "bearing-same-machine": (1.0, 0.7),
    "bearing-unseen": (0.8, 0),
    "bearing-other-rig": (0.93, 0.38),
    "bearing-no-geometry": (0.88, 0.38),
    "motor-current": (0.92, 0.75),
    "motor-sound": (0.88, 0),
    "bearing-table": (0.962, 0.87),
    "transformer-gas": (0.825, 0.5),
    "train-codes": (0.675, 0.2),
    "plant-telemetry": (0.8, 0.55),
    "hydraulic-valve": (0.995, 0.98),
    "hydraulic-accumulator": (0.92, 0.65),
    "robot-force": (0.77, 0.4),
    "work-order-text": (0.72, 0.3),
    "aircraft-reports": (0.41, 0),
    "bearing-new-fault": (0.94, 0.7),
    "plant-new-fault": (0.73, 0.5),
}
NEW_FAULTS_UNKNOWN = {"bearing-new-fault": 0.44, "plant-new-fault": 0.85}
FIELD_FLOORS = {
    "healthy-machines": (0.8, 0),
    "right-speed": (0.96, 0.75),
    "wrong-speed": (0.94, 0.75),
    "no-speed": (0.9, 0.6),
    "speed-ramp": (0.94, 0.75),
    "speed-wander": (0.94, 0.75),
    "speed-step": (0.9, 0.6),
    "collector-rate": (0.88, 0.6),
    "collector-no-geometry": (0.8, 0),
}
FINDINGS_FLOORS = {
    "own-baseline": (0.85, 0.4),
    "two-faults": (0.88, 0.35),
    "gearbox-findings": (0.78, 0.25),
    "other-speeds": (0.94, 0),
    "spectrum-only": (0.88, 0),
    "three-files": (0.92, 0),
}


def shortfalls(name, data):
    found = headline.measure(TASKS[name](data), name in NEW_FAULTS_UNKNOWN, baselines={})[0]
    ours, (accuracy, sure) = found["default"], FLOORS[name]
    matches = ours.n * ours.match_rate
    wrong = matches * (1 - (ours.match_accuracy or 0))
    holds = {
        "accuracy": ours.accuracy >= accuracy,
        "often sure": ours.match_rate >= sure,
        "right when sure": wrong <= max(1, 0.1 * matches) + 1e-6,
        "confidence": ours.n < 100 or abs(ours.mean_confidence - ours.accuracy) <= 0.1,
        "seldom unknown": ours.unknown_rate <= 0.12,
        "new faults unknown": (ours.unseen_unknown_rate or 0) >= NEW_FAULTS_UNKNOWN.get(name, 0),
        "new faults no match": (ours.unseen_match_rate or 0) <= 0.25,
    }
    return {rule: replace(ours, confusion=[]) for rule, held in holds.items() if not held}


@pytest.mark.parametrize("name", TASKS)
def test_a_headline_task_holds_its_floors(name, data):
    assert shortfalls(name, data) == {}


@pytest.mark.parametrize(
    ("module", "name", "off", "task"),
    [
        (encoding, "MOST_RATIOS", 0, "transformer-gas"),
        (validation, "BLEND_STEPS", 0, "hydraulic-accumulator"),
        (transfer, "physics_decides", lambda *_: False, "bearing-other-rig"),
        (transfer, "is_novel_recording", lambda *_: False, "bearing-new-fault"),
    ],
    ids=["ratio features", "blend learning", "cross-rig transfer", "defect-line novelty"],
)
def test_the_floors_notice_a_mechanism_turned_off(monkeypatch, data, module, name, off, task):
    monkeypatch.setattr(module, name, off)
    assert shortfalls(task, data)


@pytest.fixture(scope="module")
def starter(data):
    with field.starter_base() as base:
        yield base


@pytest.mark.parametrize("name", field.TASKS)
def test_the_starter_library_holds_its_floors_on_real_recordings(starter, name, data):
    found, (accuracy, sure) = field.measure(starter, name, data), FIELD_FLOORS[name]
    assert found.right >= accuracy * found.n
    assert found.sure >= sure * found.n
    assert found.sure_and_wrong == 0


@pytest.mark.parametrize("name", findings.TASKS)
def test_the_findings_hold_their_floors_on_real_rigs(starter, name, data):
    found, (accuracy, sure) = findings.measure(starter, name, data), FINDINGS_FLOORS[name]
    assert found.right >= accuracy * found.n
    assert found.sure >= sure * found.n
    assert found.sure_and_wrong <= 1


def test_a_failing_bearing_is_told_from_its_neighbours_on_a_real_rig(starter, data):
    named = [found for damaged, found in findings.sources(starter, data) if damaged]
    assert named.count([("outer race", "ims2-bearing1")]) >= 35
    assert {point for found in named for _, point in found} <= {"ims2-bearing1", None}
