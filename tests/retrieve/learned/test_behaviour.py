"""What the default method promises, on small simulated bases."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cbr
from casebase.model import Case, Evidence
from casebase.store.snapshots import from_bytes, to_bytes
from cbr.diagnoser import Diagnoser, learn
from cbr.engine.answering import QueryOptions
from cbr.kinds import extract
from cbr.library import Library
from cbr.retrieve.learned.method import LearnedSimilarity
from cbr.simulate.plant import MACHINES, new_recording, plant_recordings
from cbr.simulate.vibration import RATE, simulate

NAMES = ["temperature", "pressure", "noise a", "noise b", "noise c", "noise d"]
CENTRES = {"hot": (8, 0), "blocked": (0, 8), "healthy": (0, 0)}


def plant(count, seed=0):
    diagnoses = [list(CENTRES)[at % 3] for at in range(count)]
    values = np.random.default_rng(seed).normal(size=(count, len(NAMES)))
    values[:, :2] += [CENTRES[name] for name in diagnoses]
    return values, diagnoses


def fitted(values, diagnoses, names=NAMES, **columns):
    library = Library.from_matrix(np.array(values, float), diagnoses, names, **columns)
    return Diagnoser.fit(LearnedSimilarity(), library)


def ask(diagnoser, values, names=NAMES, **options):
    measurements = dict(zip(names, map(float, values), strict=True))
    return diagnoser.answer(extract(Evidence(measurements=measurements)), **options)


def best(answer):
    return answer.diagnoses[0].diagnosis


@pytest.fixture(scope="module")
def diagnoser():
    return fitted(*plant(90), machine=[f"M{at % 10}" for at in range(90)])


@pytest.fixture
def base(tmp_path):
    with cbr.open(tmp_path / "plant.db", create=True) as opened:
        yield opened


def test_a_clear_fault_is_a_match_elected_by_the_cases_shown(diagnoser):
    answer = ask(diagnoser, [8, 0, 1, -1, 0, 0])
    votes = Counter()
    for case in answer.cases:
        votes[case.diagnosis] += case.vote
    assert (answer.status, answer.validated_on) == ("match", "other machines")
    assert best(answer) == votes.most_common(1)[0][0] == "hot"
    assert votes.total() == pytest.approx(1, abs=1e-4)
    similarities = [case.similarity for case in answer.cases]
    assert similarities == sorted(similarities, reverse=True)


def test_reasons_name_the_feature_that_tells_diagnoses_apart(diagnoser):
    top = ask(diagnoser, [8, 0, 1, -1, 0, 0]).cases[0]
    assert (top.why[0].feature, top.why[0].query) == ("temperature", 8)
    assert top.why[0].case == pytest.approx(plant(90)[0][top.id - 1, 0])
    assert sum(reason.share for reason in top.why) <= 1.001


def test_a_partial_query_is_judged_on_what_it_has(diagnoser):
    assert best(ask(diagnoser, [8], ["temperature"])) == "hot"
    undecided = ask(diagnoser, [0], ["temperature"])
    assert undecided.status == "uncertain"
    assert undecided.next_check.field == "pressure"
    assert ask(diagnoser, [0.3], ["noise a"]).status == "uncertain"


def test_a_fault_unlike_any_is_unknown(diagnoser):
    answer = ask(diagnoser, [0, 0, 40, 0, 0, 0])
    assert answer.status == "unknown"
    assert answer.diagnoses


def test_one_voter_is_not_unanimity(diagnoser):
    assert ask(diagnoser, [0], ["temperature"], k=1).status == "uncertain"


def test_random_labels_give_no_match():
    values, diagnoses = plant(150)
    guessing = fitted(values, np.random.default_rng(1).permutation(diagnoses).tolist())
    answers = [ask(guessing, row) for row in plant(40, seed=2)[0]]
    assert all(answer.status != "match" for answer in answers)
    assert np.mean([answer.diagnoses[0].confidence for answer in answers]) < 0.5


def test_a_feature_that_only_names_the_machine_earns_no_confidence():
    random = np.random.default_rng(0)
    machines = np.arange(120) % 12
    values = random.normal(size=(12, 6))[machines] + 0.02 * random.normal(size=(120, 6))
    memorising = fitted(values, [f"d{m % 2}" for m in machines], machine=list(map(str, machines)))
    assert all(ask(memorising, row).status != "match" for row in random.normal(size=(20, 6)))


def test_three_cases_give_a_lead_but_no_finding():
    values, diagnoses = plant(3)
    answer = ask(fitted(values, diagnoses), values[1] + 0.1)
    assert (best(answer), answer.status) == ("blocked", "uncertain")


def test_a_diagnosis_with_one_case_can_win():
    values, diagnoses = plant(60)
    with_one = fitted([*values, [8, 8, 0, 0, 0, 0]], [*diagnoses, "both"])
    assert best(ask(with_one, [8.2, 7.9, 0.3, 0, -0.2, 0])) == "both"


def test_a_fault_seen_once_is_recognised_at_another_size():
    values = np.random.default_rng(0).normal(size=(40, 6))
    once = fitted([*values, [60, 0, 0, 0, 0, 0]], ["healthy"] * 40 + ["hot"])
    again = ask(once, [80, 0.5, 0, 0, -1, 0])
    assert (best(again), again.status) == ("hot", "uncertain")
    assert ask(once, [60, 0, 0, 30, 0, 0]).status == "unknown"


def test_five_hundred_diagnoses():
    random = np.random.default_rng(0)
    centres = random.normal(size=(500, 6))
    values = np.repeat(centres, 2, axis=0) + 0.03 * random.normal(size=(1000, 6))
    many = fitted(values, [f"d{at // 2}" for at in range(1000)])
    assert [best(ask(many, centres[at])) for at in range(20)] == [f"d{at}" for at in range(20)]


def test_a_case_does_not_win_by_having_few_values():
    values, diagnoses = plant(60)
    sparse = [np.nan, np.nan, 1, np.nan, np.nan, np.nan]
    answer = ask(fitted([*values, sparse], [*diagnoses, "sparse"]), [8, 0, 1, 0, 0, 0])
    assert answer.cases[0].diagnosis == best(answer) == "hot"


@pytest.mark.parametrize("twins", [["hot", "odd"], ["odd", "hot"]])
def test_identical_evidence_with_two_diagnoses_is_uncertain(twins):
    values, diagnoses = plant(60)
    same = [8, 0, 0, 0, 0, 0]
    answer = ask(fitted([*values, same, same], [*diagnoses, *twins]), same)
    assert answer.status == "uncertain"
    assert [(case.diagnosis, case.similarity) for case in answer.cases[:2]] == [
        ("hot", 1),
        ("odd", 1),
    ]


def test_a_saved_snapshot_gives_the_same_answer_and_takes_in_a_new_case():
    method, (values, diagnoses) = LearnedSimilarity(), plant(61)
    library = Library.from_matrix(values, [*diagnoses[:60], "new"], NAMES)
    before = library.take(np.arange(60))
    learned = learn(method, before)
    saved = from_bytes(to_bytes(learned))
    fresh, restored = (Diagnoser.bind(method, each, before) for each in (learned, saved))
    assert ask(fresh, values[60]) == ask(restored, values[60])
    assert best(ask(Diagnoser.bind(method, saved, library), values[60])) == "new"


def test_misspelt_words_and_other_scripts(base):
    phrases = {
        "leak": ["oil leaking", "leak at seal", "漏油严重"],
        "noise": ["noisy bearing", "轴承噪音"],
    }
    cases = [Case(Evidence(text=text), name) for name in phrases for text in phrases[name]]
    base.import_cases(cases, "phrases")
    answer = base.diagnose(text="Leeking OIL")
    assert best(answer) == "leak"
    assert ("leeking", "leaking") in [(why.query, why.case) for why in answer.cases[0].why]
    assert best(base.diagnose(text="有噪音")) == "noise"
    assert base.diagnose(text="zzz qqq").status == "unknown"


def test_a_useless_kind_of_evidence_is_given_no_say(base):
    random = np.random.default_rng(0)
    cases = [
        Case(Evidence(codes=(f"E{at % 3}",), measurements={"shift": random.normal()}), f"d{at % 3}")
        for at in range(90)
    ]
    base.import_cases(cases, "log")
    answer = base.diagnose(codes="E1", shift=0.2)
    assert (best(answer), answer.status) == ("d1", "match")
    assert answer.cases[0].why[0].feature == "code E1"


def test_codes_and_a_recording_settle_what_neither_settles_alone(base):
    """Two causes ring at each race, and each cause's code occurs with both races."""
    races = [case for case in plant_recordings() if case.diagnosis.endswith("race")]
    causes = {"E11": "lubrication", "E22": "stray current"}
    base.import_cases(
        (
            replace(
                case,
                evidence=replace(case.evidence, codes=(code,)),
                diagnosis=f"{case.diagnosis}, {cause}",
            )
            for case in races
            for code, cause in causes.items()
        ),
        "races",
    )
    recorded = new_recording().evidence

    def answer(evidence):
        return base.answer(base.query(evidence), QueryOptions(), keep=False)

    together = answer(replace(recorded, codes=("E22",)))
    assert answer(recorded).status == answer(Evidence(codes=("E22",))).status == "uncertain"
    assert (best(together), together.status) == ("outer race, stray current", "match")


def test_impacts_off_the_stated_orders_or_a_hidden_race_are_no_match(base):
    base.import_cases(plant_recordings(), "plant")

    def answer(evidence):
        return base.answer(base.query(evidence), QueryOptions(), keep=False)

    recorded = new_recording().evidence
    assert answer(recorded).status == "match"
    other_bearing = {key: 1.2 * order for key, order in recorded.orders.items()}
    doubted = answer(replace(recorded, orders=other_bearing))
    assert doubted.status != "match"
    assert "none of this bearing's orders" in doubted.warnings[0]
    [motor] = [each for each in MACHINES if each.machine_type == "motor"]
    masked = answer(motor.evidence("motor", RATE, simulate(motor, "outer race", seed=53)))
    assert masked.status != "match"
    assert "outer-race frequency lies on the mains hum" in masked.warnings[0]


@pytest.mark.parametrize("later", [np.arange(90), np.arange(60), np.r_[0:20, 30:70]])
def test_updating_a_bound_method_equals_binding_it_anew(later):
    method, library = LearnedSimilarity(), Library.from_matrix(*plant(90), NAMES)
    learned = learn(method, library.take(np.arange(30)))
    earlier = Diagnoser.bind(method, learned, library.take(np.arange(60)))
    updated = earlier.updated(learned, library.take(later))
    anew = Diagnoser.bind(method, learned, library.take(later))
    for values in plant(6, seed=1)[0]:
        assert ask(updated, values) == ask(anew, values)


@pytest.mark.parametrize("others", [[], [("blocked", 9)], [("hot", 5.1)] * 12])
def test_a_measurement_that_few_cases_have_earns_no_match(tmp_path, others):
    values, diagnoses = plant(150)
    with cbr.open(tmp_path / "b.db", create=True) as base:
        usual = (dict(zip(NAMES, row, strict=True)) for row in values.tolist())
        cases = [*zip(diagnoses, usual, strict=True)]
        cases += [(name, {"shake": shake}) for name, shake in [("hot", 5), *others]]
        base.import_table(pd.DataFrame([{"diagnosis": name} | its for name, its in cases]))
        assert base.diagnose(shake=5).status == "uncertain"
        assert base.diagnose(shake=500).status == "unknown"
