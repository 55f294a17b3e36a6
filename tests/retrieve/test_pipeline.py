from dataclasses import dataclass

import numpy as np
import pytest

import cbr
from casebase.model import Case, Evidence
from cbr.evaluate import evaluate
from cbr.retrieve.parts.indexes import ArtIndex
from cbr.retrieve.parts.retention import Pruned
from cbr.retrieve.parts.votes import Majority
from cbr.retrieve.pipeline import Pipeline


@dataclass(frozen=True)
class Separating:
    """A researcher's similarity: features count by how far apart the diagnoses' means lie."""

    def learn(self, cases, labels, features):
        means = np.array([cases[labels == label].mean(axis=0) for label in np.unique(labels)])
        return {"weights": means.var(axis=0) / cases.var(axis=0) ** 2}

    def compare(self, learned, query, cases):
        return np.exp(-((cases - query) ** 2) @ learned["weights"])


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    rng = np.random.default_rng(0)
    cases = []
    for at in range(90):
        noise = {f"noise {n}": rng.uniform() for n in range(20)}
        values = noise | {"heat": at % 3 + rng.normal(0, 0.1)}
        cases.append(Case(Evidence(measurements=values, machine=f"M{at % 5}"), f"fault {at % 3}"))
    with cbr.open(tmp_path_factory.mktemp("pipeline") / "b.db", create=True) as base:
        base.import_cases(cases, "cases")
        yield base


def test_a_similarity_from_outside_is_cross_validated(base):
    methods = {"plain": Pipeline(), "own": Pipeline(similarity=Separating())}
    scores = evaluate(base, methods, baselines=False)
    assert scores["own"].accuracy > 0.97
    assert scores["plain"].accuracy < 0.85


def test_it_mixes_with_an_index_a_vote_and_pruning_and_is_explained(base):
    mixed = Pipeline(
        similarity=Separating(), index=ArtIndex(), reuse=Majority(), retention=Pruned(), searched=60
    )
    measurements = {f"noise {n}": 0.5 for n in range(20)} | {"heat": 2.0}
    answer = base.diagnose(method=mixed, measurements=measurements)
    assert answer.diagnoses[0].diagnosis == "fault 2"
    assert answer.cases[0].why[0].feature == "heat"
    assert len(base.diagnose(method=mixed, measurements=measurements, k=90).cases) < 60


def test_a_query_far_from_every_case_is_unknown(base):
    usual = {f"noise {n}": 0.5 for n in range(20)}
    statuses = [base.diagnose(method=Pipeline(), heat=heat, **usual).status for heat in (1, 40)]
    assert statuses[0] != statuses[1] == "unknown"
