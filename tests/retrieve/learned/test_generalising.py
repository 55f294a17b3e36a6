"""What keeps the default accurate and honest on bases that it was not tuned on."""

import numpy as np
import pytest

from benchmarks import more_cases
from benchmarks.headline import measure
from benchmarks.headline_data import Example
from benchmarks.suite_splits import HALVES, KINDS, SPLITS
from cbr.library import Library
from cbr.retrieve.ranking import pooled_rows
from cbr.reuse.calibration import calibrated, excess_log_odds


def test_voters_stand_for_all_the_cases_of_their_diagnoses():
    labels = np.repeat([0, 1], [2, 98])
    scores = np.r_[5, 4, 3, np.linspace(1, 0.5, 97)]
    rows, stands_for = pooled_rows(scores, labels, 3)
    assert sorted(rows) == [0, 1, 2]
    votes = np.bincount(labels[rows], scores[rows] * stands_for)
    assert votes == pytest.approx(np.bincount(labels, scores))


def test_in_a_small_base_voters_stand_for_themselves():
    _, stands_for = pooled_rows(np.arange(1.0, 21), np.arange(20) % 2, 3)
    assert stands_for.tolist() == [1, 1, 1]


def test_rare_faults_that_are_missed_do_not_make_the_common_one_shy():
    truths = ["common"] * 450 + [f"rare {at % 5}" for at in range(25)]
    machines = [f"M{at % 5}" for at in range(450)] + [f"M{at // 5}" for at in range(25)]
    rows = np.arange(len(truths))
    library = Library.from_matrix(rows[:, None], truths, ["x"], machine=machines)
    fitted = calibrated(library, rows, ["common"] * len(rows), np.full(len(rows), 0.9))
    assert fitted.confidences("common", np.array([0.9]))[0] == pytest.approx(450 / 475, abs=0.05)


@pytest.mark.parametrize(("right", "excess"), [(750, np.log(3)), (900, 0), (990, 0)])
def test_confidence_comes_down_to_the_accuracy_but_never_goes_up(right, excess):
    found = excess_log_odds(np.full(1000, 0.9), np.arange(1000) < right)
    assert found == pytest.approx(excess, abs=0.03)


def test_an_alarm_log_of_three_machines_earns_its_confidence():
    random, incidents = np.random.default_rng(0), []
    for machine, fault in random.integers(3, size=(160, 2)).tolist():
        codes = [f"E{fault}{at}" for at in random.choice(3, 2, replace=False)]
        codes += [f"W{at}" for at in random.choice(25, 3)] + [f"C{machine}"]
        incidents.append(Example(f"f{fault}", {"codes": " ".join(codes)}, machine, f"M{machine}"))
    ours = measure([(incidents[:100], incidents[100:])], False, {})[0]["default"]
    assert ours.mean_confidence == pytest.approx(ours.accuracy, abs=0.05)
    assert ours.match_rate > 0.8


def test_codes_that_mean_one_thing_alone_and_another_together():
    random, incidents = np.random.default_rng(0), []
    for at, (first, second) in enumerate(random.integers(2, size=(300, 2)).tolist()):
        codes = ["A"] * first + ["B"] * second + [f"W{n}" for n in random.choice(8, 2)] + ["STOP"]
        incidents.append(Example(f"f{first ^ second}", {"codes": " ".join(codes)}, at))
    assert measure([(incidents[:240], incidents[240:])], False, {})[0]["default"].accuracy > 0.9


@pytest.mark.full
def test_a_large_base_is_level_with_plain_neighbours():
    ours, plain, confidence = more_cases.accuracies("one cloud", 20_000, 1000)
    assert ours >= plain - 0.01
    assert confidence == pytest.approx(ours, abs=0.03)


def test_each_half_of_the_suite_has_every_kind_of_evidence():
    assert sorted(HALVES["working"] + HALVES["held-back"]) == sorted(SPLITS)
    assert all(its.keys() & set(half) for its in KINDS.values() for half in HALVES.values())
