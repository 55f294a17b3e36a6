import numpy as np
import pytest

import cbr
from casebase.model import Evidence
from cbr.kinds import extract
from cbr.library import Library
from cbr.reuse.information import information_gain
from cbr.reuse.next_check import next_check
from cbr.reuse.vote import Retrieval, count_votes


def advice(columns, diagnoses, known, voters=(0, 1)):
    library = Library.from_matrix(np.transpose(list(columns.values())), diagnoses, list(columns))
    equal = np.ones(len(voters))
    tally = count_votes(Retrieval(np.array(voters), equal, equal), library)
    query = extract(Evidence(measurements=known))
    return next_check(query, library, library.active, tally, tally.shares)


def test_a_perfect_field_is_worth_the_whole_doubt_and_a_serial_number_nothing():
    labels, weights = np.arange(1000) % 2, np.ones(1000)
    assert information_gain(labels * 1.0, labels, weights, False) == pytest.approx(0.693, abs=0.01)
    assert information_gain(np.arange(1000.0), labels, weights, True) == pytest.approx(0)
    half_known = np.where(np.arange(1000) < 500, labels, np.nan)
    assert information_gain(half_known, labels, weights, True) == pytest.approx(0.346, abs=0.01)


@pytest.mark.parametrize("size", [4, 10, 40])
def test_noise_gains_nothing_on_average_however_few_the_cases(size):
    random, labels = np.random.default_rng(0), np.arange(size) % 2
    gains = [
        information_gain(random.random(size), labels, np.ones(size), False) for _ in range(200)
    ]
    assert np.mean(gains) < 0


@pytest.mark.parametrize("each", [2, 3, 10])
def test_on_a_small_base_the_telling_field_beats_twenty_noisy_ones(each):
    random, second = np.random.default_rng(0), np.arange(2 * each) % 2
    fields = []
    for _ in range(20):
        columns = {f"noise {n}": random.normal(size=2 * each) for n in range(20)}
        columns |= {"known": 0 * second, "heat": 60 + 30 * second + random.normal(size=2 * each)}
        fields.append(advice(columns, "ab" * each, {"known": 0}).field)
    assert fields.count("heat") >= 19


def test_one_case_of_each_diagnosis_is_enough():
    check = advice({"known": [0, 0], "volts": [400, 400], "heat": [60, 90]}, "ab", {"known": 0})
    assert (check.field, check.typical) == ("heat", {"a": 60, "b": 90})


def test_a_field_that_typically_reads_the_same_is_not_named():
    columns = {"known": [0] * 10, "volts": [400, 400, 400, 400, 400, 400, 400, 380, 400, 380]}
    assert advice(columns, "ab" * 5, {"known": 0}) is None


def test_only_the_open_diagnoses_count():
    columns = {"known": [0] * 12, "for c": [0, 0, 9, 5] * 3, "for a and b": [1, 2, 1, 1] * 3}
    assert advice(columns, "abcd" * 3, {"known": 0}).field == "for a and b"


def test_what_is_known_decides_which_field_helps():
    second, loaded = np.arange(200) % 2, np.arange(200) // 100
    columns = {"load": loaded, "heat": second * loaded, "noise": second * (1 - loaded)}
    assert advice(columns, "ab" * 100, {"load": 1}).field == "heat"
    assert advice(columns, "ab" * 100, {"load": 0}).field == "noise"


@pytest.mark.parametrize(
    ("name", "values", "typical"),
    [("oil", ["Dark", "Clear"], {"a": "Dark", "b": "Clear"}), ("codes", ["E1", "E2"], {})],
)
def test_an_uncertain_answer_names_a_category_or_a_kind_of_evidence(
    tmp_path, name, values, typical
):
    with cbr.open(tmp_path / "b.db", create=True) as base:
        for n in range(6):
            base.add(diagnosis="ab"[n % 2], heat=70 + n // 2, **{name: values[n % 2]})
        answer = base.diagnose(heat=71, method="knn")
    assert answer.status == "uncertain"
    assert (answer.next_check.field, answer.next_check.typical) == (name, typical)


def test_a_field_that_only_tells_apart_a_diagnosis_without_a_chance_is_not_named():
    columns = {"heat": [50.0] * 12, "load": [1.0] * 8 + [3.0] * 4}
    library = Library.from_matrix(np.transpose([*columns.values()]), [*"aaaabbbbcccc"], [*columns])
    tally = count_votes(Retrieval(np.array([0, 4, 8]), np.ones(3), np.array([5, 4, 1])), library)
    query = extract(Evidence(measurements={"heat": 50.0}))
    named = [
        next_check(query, library, library.active, tally, np.array([0.5, 0.3, last]))
        for last in (0.2, 0.004)
    ]
    assert (named[0].field, named[1]) == ("load", None)


def test_no_check_is_named_that_was_never_made_on_this_type_of_machine(tmp_path):
    with cbr.open(tmp_path / "plant.db", create=True) as base:
        for fault, code in [("leak", "E1"), ("sticking valve", "E2")] * 3:
            base.add(diagnosis=fault, machine_type="press", text="slow", codes=code)
        base.add(diagnosis="air lock", machine_type="pump", text="gurgles")
        press, pump = (base.diagnose(text="slow", machine_type=t) for t in ("press", "pump"))
    assert (press.next_check.field, pump.status, pump.next_check) == ("codes", "uncertain", None)
