"""Whatever a small base holds, the answer keeps its shape."""

import warnings
from collections import Counter

import numpy as np
import pytest

import cbr
from casebase.model import Attachment, Case, Evidence
from casebase.store.cases import Selection
from cbr.engine.answering import QueryOptions


def odd_evidence(random):
    def sometimes(values):
        return {name: value for name, value in values.items() if random.random() < 0.5}

    measurements = {
        "constant": 5.0,
        "flag": float(random.integers(2)),
        "huge": float(random.normal() * 1e30),
        "skewed": float(random.lognormal(0, 5)),
        "colour": str(random.choice(["red", "green"])),
    }
    steps = "\n".join(f"{random.normal():.3f},1" for _ in range(random.choice([3, 40])))
    others = {
        "codes": tuple(map(str, random.choice(["E1", "E2", "0042"], 2))),
        "text": str(random.choice(["oil leak", "noisy", "...", "漏油"])),
        "series": Attachment.from_bytes(
            "s.csv", f"a,{random.choice(['b', 'c'])}\n{steps}".encode()
        ),
        "machine": str(random.choice(["P1", "P2"])),
    }
    return Evidence(measurements=sometimes(measurements), **sometimes(others))


@pytest.mark.parametrize("size", [0, 1, 2, 3, 5, 9, 25])
def test_odd_bases(tmp_path, size):
    random = np.random.default_rng(size)
    cases = [Case(odd_evidence(random), str(random.choice(list("abc")))) for _ in range(size)]
    with warnings.catch_warnings(), cbr.open(tmp_path / "b.db", create=True) as base:
        warnings.simplefilter("error", RuntimeWarning)
        base.import_cases(cases, "odd")
        stored = {case.id: case.diagnosis for case in base.cases(Selection())}
        queries = [base.query(odd_evidence(random)) for _ in range(30)]
        for at, query in enumerate(each for each in queries if each.kinds):
            options = QueryOptions(
                k=[None, 2][at % 2], where={"machine": "P1"} if at % 3 == 0 else {}
            )
            answer = base.answer(query, options, keep=False)
            votes = Counter()
            for case in answer.cases:
                assert stored[case.id] == case.diagnosis
                assert 0 <= case.similarity <= 1
                votes[case.diagnosis] += case.vote
            confidences = [each.confidence for each in answer.diagnoses]
            assert confidences == sorted(confidences, reverse=True)
            assert sum(confidences) <= 1.001
            assert answer.status != "match"
            if votes:
                assert votes[answer.diagnoses[0].diagnosis] >= max(votes.values()) - 1e-5
