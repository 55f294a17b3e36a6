"""What every method owes the engine."""

from dataclasses import replace

import numpy as np
import pytest

import cbr
from casebase.model import Evidence
from casebase.store.snapshots import from_bytes, to_bytes
from cbr.diagnoser import Diagnoser, learn
from cbr.kinds import extract
from cbr.retrieve.pipeline import BoundPipeline
from cbr.retrieve.registry import NAMES, method_named
from cbr.simulate.plant import plant_recordings
from cbr.simulate.plant_records import plant_records

KINDS = {
    "learned": "series",
    "knn": "measurements",
    "icarus": "codes",
    "circuit": "measurements",
    "telemetry": "series",
    "robot-sound": "recording",
    "motor-art": "measurements",
    "motor-som": "recording",
    "dtw": "series",
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with cbr.open(tmp_path_factory.mktemp("mixed") / "b.db", create=True) as base:
        recordings = plant_recordings()
        base.import_cases([*plant_records(), *(next(recordings) for _ in range(5))], "plant")
        yield base.library()


@pytest.fixture(params=NAMES)
def method(request):
    return method_named(request.param)


def test_a_stored_case_finds_itself_unless_it_is_not_allowed(method, library):
    row = library.kinds[KINDS[method.name]][0]
    diagnoser = Diagnoser.bind(method, from_bytes(to_bytes(learn(method, library))), library)
    assert isinstance(diagnoser.retriever, BoundPipeline)
    query = library.query(row)
    best = diagnoser.answer(query).cases[0]
    assert (best.similarity, best.diagnosis) == (1, library["diagnosis"][row])
    assert 0 < sum(why.share for why in best.why) < 1.001
    others = np.arange(len(library)) != row
    found = diagnoser.retriever.retrieve(query, others, k=2)
    assert len(found.rows) == len(found.why) == 2
    assert row not in found.rows


@pytest.mark.parametrize("known", [0, 1, 3])
def test_cases_that_came_after_learning_count_at_once(method, library, known):
    rows = library.kinds[KINDS[method.name]]
    learned = learn(method, library.take(np.r_[library.kinds["text"][-1:], rows[:known]]))
    answer = Diagnoser.bind(method, learned, library).answer(library.query(rows[-1]), k=len(rows))
    assert library["id"][rows[-1]] in [case.id for case in answer.cases if case.similarity == 1]


def test_updating_equals_binding_anew(method, library):
    rows = library.kinds[KINDS[method.name]]
    before = library.take(np.arange(len(library)) != rows[-1])
    learned, query = learn(method, before), library.query(rows[1])
    updated = Diagnoser.bind(method, learned, before).updated(learned, library)
    assert updated.answer(query) == Diagnoser.bind(method, learned, library).answer(query)


def test_missing_evidence_is_named(method, library):
    queries = map(library.query, range(len(library)))
    words = next(query for query in queries if query.kinds == ["text"])
    answer = Diagnoser.fit(method, library).answer(words)
    reads_text = "text" in method.pipeline.matching.kinds
    assert (answer.status == "unknown") != reads_text
    assert reads_text or answer.warnings[0].startswith(f"The {method.name} method needs ")


def test_a_base_without_its_evidence_gives_no_answer(method, library):
    query = library.query(library.kinds[KINDS[method.name]][0])
    bare = library.take(np.isin(library["diagnosis"], ["air lock", "leaking shaft seal"]))
    answer = Diagnoser.fit(method, bare).answer(query)
    assert (answer.status, answer.cases) == ("unknown", [])


@pytest.mark.parametrize("name", ["circuit", "motor-art", "motor-som"])
def test_a_query_with_half_the_measurements_is_uncertain_but_not_unknown(name, library):
    query = extract(Evidence(measurements={"water [ppm]": 1300.0, "iron [ppm]": 40.0}))
    answer = Diagnoser.fit(method_named(name), library).answer(query)
    assert (answer.status, answer.diagnoses[0].diagnosis) == ("uncertain", "water in oil")


def test_a_base_of_one_case_explains_it(method, library):
    row = library.kinds[KINDS[method.name]][:1]
    method = replace(method, min_support=1) if method.name == "icarus" else method
    answer = Diagnoser.fit(method, library.take(row)).answer(library.query(row[0]))
    assert answer.status == "uncertain"
    assert answer.cases[0].why
