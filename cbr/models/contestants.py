"""A candidate trained on some of a contest's cases: a model, or the case-based engine."""

import io
import pickle
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from time import process_time
from types import FunctionType
from typing import Protocol

import numpy as np

from casebase.errors import InputError
from casebase.store.snapshots import to_bytes
from cbr.answer import Answer
from cbr.diagnoser import Diagnoser, learn
from cbr.evaluate.metrics import NO_ANSWER
from cbr.evaluate.replies import guesses_of
from cbr.features.extract import Query
from cbr.library import Library, combination
from cbr.models.catalogue import ENGINE
from cbr.models.contest import Contest
from cbr.models.features import FeatureRow
from cbr.models.importance import permutation_importance
from cbr.models.parts import Candidate
from cbr.models.pipeline import ModelChain
from cbr.models.trained import TrainedModel

ROWS_AT_ONCE = 256
EXPLAINED = 50


class Contestant(Protocol):
    """`rows` are cases of the contest."""

    @property
    def train_time(self) -> float: ...

    def answers(self, rows: np.ndarray) -> np.ndarray: ...

    def one_prediction(self, row: int) -> Callable[[], object]:
        """To be timed. The case's features or windows are ready beforehand."""

    def size(self) -> int: ...

    def importance(self, rows: np.ndarray) -> dict[str, float]: ...


@dataclass(frozen=True, eq=False)
class ModelContestant:
    model: TrainedModel
    inputs: list[np.ndarray]  # per case of the contest
    labels: np.ndarray
    train_time: float

    def chances(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities for each row of the cases' inputs, and whose row it is."""
        inputs, owners = _stacked(self.inputs, rows)
        parts = [
            self.model.pipeline.probabilities(inputs[at : at + ROWS_AT_ONCE])
            for at in range(0, len(inputs), ROWS_AT_ONCE)
        ]
        chances = np.vstack([np.zeros((0, len(self.model.diagnoses))), *parts])
        if not np.isfinite(chances).all():
            raise InputError("it gave probabilities that are not numbers")
        return chances, owners

    def answers(self, rows: np.ndarray) -> np.ndarray:
        return pooled(*self.chances(rows), rows)

    def one_prediction(self, row: int) -> Callable[[], object]:
        inputs = self.inputs[row] if len(self.inputs[row]) else max(self.inputs, key=len)
        return lambda: self.model.pipeline.probabilities(inputs)

    def size(self) -> int:
        if self.model.savable:
            return len(self.model.to_bytes())
        _Weigher(file := io.BytesIO()).dump(self.model.pipeline.predictor)
        return file.tell()

    def importance(self, rows: np.ndarray) -> dict[str, float]:
        inputs, owners = _stacked(self.inputs, rows)
        return permutation_importance(self.model, inputs, self.labels[owners])


@dataclass(frozen=True, eq=False)
class EngineContestant:
    diagnoser: Diagnoser
    learned_size: int
    library: Library
    train_time: float

    def answers(self, rows: np.ndarray) -> np.ndarray:
        found = (self._answer(self.library.query(row), False) for row in rows)
        labels = {name: label for label, name in enumerate(self.library.diagnoses)}
        names = (combination(guesses_of(answer)[0]) if answer else "" for answer in found)
        return np.array([labels.get(name, NO_ANSWER) for name in names])

    def one_prediction(self, row: int) -> Callable[[], object]:
        query = self.library.query(row)
        return lambda: self._answer(query, False)

    def size(self) -> int:
        """What it learned, and the cases' features, without which it cannot answer."""
        tables = self.diagnoser.library.tables.values()
        return self.learned_size + sum(table.values[: len(table.rows)].nbytes for table in tables)

    def importance(self, rows: np.ndarray) -> dict[str, float]:
        """The mean share of each feature in the reasons for its answers."""
        some = rows[:: -(-len(rows) // EXPLAINED)]
        shares: Counter[str] = Counter()
        for answer in filter(None, (self._answer(self.library.query(row), True) for row in some)):
            for case in answer.voters:
                shares.update({why.feature: why.share * case.vote / len(some) for why in case.why})
        return dict(shares)

    def _answer(self, query: Query, explain: bool) -> Answer | None:
        try:
            answer = self.diagnoser.answer(query, explain=explain)
        except InputError:
            return None
        return answer if answer.diagnoses else None


def train_contestant(
    contest: Contest, candidate: Candidate, rows: np.ndarray, temperature: float = 1.0
) -> Contestant:
    if candidate != ENGINE:
        return train_model(contest, candidate, rows, temperature)
    training, start = contest.library.take(rows), process_time()
    learned = learn(contest.method, training)
    diagnoser, seconds = Diagnoser.bind(contest.method, learned, training), process_time() - start
    return EngineContestant(diagnoser, len(to_bytes(learned)), contest.library, seconds)


def train_model(
    contest: Contest, candidate: Candidate, rows: np.ndarray, temperature: float = 1.0
) -> ModelContestant:
    library, catalogue = contest.library, contest.catalogue
    preprocessing = catalogue.preprocessings[candidate.preprocessing]
    reader, inputs = (
        (contest.reader, contest.signals)
        if contest.reader and preprocessing.reads == "signals"
        else _features(contest, tuple(rows.tolist()))
    )
    x, owners = _stacked(inputs, rows)
    start = process_time()
    pipeline = ModelChain.fit(
        preprocessing,
        catalogue.models[candidate.model],
        x,
        library.labels[owners],
        len(library.diagnoses),
        contest.seed,
        contest.undersample,
        candidate.options,
    )
    seconds, pipeline = process_time() - start, replace(pipeline, temperature=temperature)
    model = TrainedModel(candidate.name, library.diagnoses, reader, pipeline)
    return ModelContestant(model, inputs, library.labels, seconds)


def pooled(chances: np.ndarray, owners: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each case's most probable diagnosis over its windows."""
    sums = np.zeros((rows.max() + 1, chances.shape[1]))
    np.add.at(sums, owners, chances)
    return np.where(sums[rows].any(axis=1), sums[rows].argmax(axis=1), NO_ANSWER)


@lru_cache(maxsize=6)
def _features(contest: Contest, rows: tuple[int, ...]) -> tuple[FeatureRow, list[np.ndarray]]:
    reader = FeatureRow.fit(contest.library.take(np.array(rows)))
    return reader, list(reader.matrix.transform(contest.library).astype(np.float32)[:, None])


def _stacked(inputs: list[np.ndarray], rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    parts = [inputs[row] for row in rows]
    return np.concatenate(parts), np.repeat(rows, [len(part) for part in parts])


class _Weigher(pickle.Pickler):
    """Measures a user's model in memory. Functions weigh nothing, and may be lambdas."""

    def persistent_id(self, part: object) -> int | None:
        return 0 if isinstance(part, FunctionType) else None
