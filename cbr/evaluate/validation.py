"""Running methods and baselines over the folds of a library."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from casebase.errors import InputError
from casebase.model import SIGNALS
from cbr.evaluate.baselines import BaselineModel
from cbr.evaluate.metrics import difference_interval
from cbr.evaluate.replies import Reply, method_replies
from cbr.evaluate.scores import MethodScores, are_right, score
from cbr.evaluate.splits import ALWAYS_TRAINING, Split
from cbr.library import Library
from cbr.parallel import LONG_SECONDS, in_parallel
from cbr.portable import portable
from cbr.progress import Progress, silent
from cbr.retrieve.method import Method

TOP = 3
MOST_JOBS = 50  # per method; leave-one-out puts several folds in each
MANY_ANSWERS = 5000  # enough to start processes at once


@dataclass(frozen=True)
class Result:
    method: str
    scores: MethodScores
    # Accuracy less that of the first method, on the same queries, with its 95% interval.
    difference: float
    difference_interval: tuple[float, float] | None
    replies: list[Reply]  # in the order of Evaluation.rows


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Mapping[str, MethodScores]):
    """Each method's scores, by its label."""

    library: Library
    split: Split
    rows: np.ndarray  # the cases that were asked
    results: list[Result]
    untested: dict[str, int]  # diagnoses that no fold could test, with their numbers of cases
    notes: list[str]

    def __getitem__(self, method: str) -> MethodScores:
        return {result.method: result.scores for result in self.results}[method]

    def __iter__(self) -> Iterator[str]:
        return (result.method for result in self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __repr__(self) -> str:
        right = ", ".join(f"{name} {scores.accuracy:.1%}" for name, scores in self.items())
        return f"<Evaluation ({self.split.description}): {right}>"

    def to_dicts(self) -> list[dict[str, Any]]:
        """As in `--json`: an object for each method."""
        return [
            {
                "method": result.method,
                "split": self.split.description,
                **asdict(result.scores),
                "difference": result.difference,
                "difference_interval": result.difference_interval,
                "untested": self.untested,
                "notes": self.notes,
            }
            for result in self.results
        ]


def cross_validate(
    library: Library,
    methods: Mapping[str, Method | BaselineModel],
    split: Split,
    *,
    top: int = TOP,
    asked: np.ndarray | None = None,
    processes: bool = False,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Each method learns anew in every fold.

    Parameters
    ----------
    library
        The cases.
    methods
        Methods and baselines by label. The others are compared with the first.
    split
        The folds, from `cbr.evaluate.splits`.
    top
        How many places count for top-k accuracy and precision.
    asked
        A mask of the held-out cases to answer; by default all.
    processes
        Whether long work may move from threads to processes. The methods must bear pickling.
    scheduler
        The address of a Dask cluster to work on.
    progress
        Is given the jobs as they finish, a label and their number, and passes them on.

    Examples
    --------
    >>> from cbr.evaluate.splits import leave_one_out
    >>> from cbr.retrieve.registry import method_named
    >>> heat = np.array([[20], [22], [25], [90], [92], [95]])
    >>> cases = Library.from_matrix(heat, 3 * ["fine"] + 3 * ["hot"], ["heat"])
    >>> cross_validate(cases, {"knn": method_named("knn")}, leave_one_out(cases))["knn"].accuracy
    1.0
    """
    if top < 1:
        raise InputError(f"--top is a number of places: 1 or more, not {top}.")
    asked = np.ones(len(library), bool) if asked is None else asked
    seen = split.answerable(library)
    if not (seen & asked).any():
        raise InputError(
            f"Nothing can be tested ({split.description}): no held-out diagnosis is among its"
            " training cases. A diagnosis needs two cases that are not duplicates, windows of"
            " one recording or in one group. Add cases, or choose another split."
        )
    folds = [fold for fold in split.numbers if asked[split.folds == fold].any()]
    rows = np.concatenate([np.flatnonzero(asked & (split.folds == fold)) for fold in folds])
    batches = np.array_split(folds, min(len(folds), MOST_JOBS))
    jobs = [(name, method, batch) for name, method in methods.items() for batch in batches]
    # A track record was earned on the very cases that are now held out.
    blind = library.with_column("influence", np.ones(len(library)))
    done = in_parallel(
        partial(_replies, portable(blind), split, asked, top),
        (job[1:] for job in jobs),
        scheduler,
        processes_after=_patience(library, len(rows) * len(methods)) if processes else np.inf,
    )
    replies: dict[str, list[Reply]] = {name: [] for name in methods}
    for found, (name, *_) in zip(progress(done, "Evaluating", len(jobs)), jobs, strict=True):
        replies[name] += found
    results = _results(
        replies,
        library["diagnosis"][rows].tolist(),
        seen[rows],
        split.groups[rows],
        top,
        dict(zip(library.diagnoses, library.faults, strict=True)),
    )
    tested = set(library["diagnosis"][seen & asked])
    candidates = library["diagnosis"][split.folds != ALWAYS_TRAINING].tolist()
    counts = Counter(name for name in candidates if name not in tested)
    notes = [*split.notes, *_refusals(replies)]
    return Evaluation(library, split, rows, results, dict(sorted(counts.items())), notes)


def _patience(library: Library, answers: int) -> float:
    if not library.kinds.keys().isdisjoint(SIGNALS):
        return np.inf  # each process would hold a copy of every recording
    return 0 if answers >= MANY_ANSWERS else LONG_SECONDS


def _replies(
    library: Library,
    split: Split,
    asked: np.ndarray,
    top: int,
    job: tuple[Method | BaselineModel, np.ndarray],
) -> list[Reply]:
    method, folds = job
    replies = []
    for rows, held in map(split.rows, folds):
        training, queries = library.take(rows), map(library.query, held[asked[held]])
        if not len(training):
            replies += [Reply([], 0.0) for _ in queries]
        elif isinstance(method, BaselineModel):
            replies += method.replies(training, queries, top)
        else:
            replies += method_replies(method, training, queries, top)
    return replies


def _results(
    replies: Mapping[str, list[Reply]],
    truths: list[str],
    seen: np.ndarray,
    groups: np.ndarray,
    top: int,
    faults: Mapping[str, tuple[str, ...]],
) -> list[Result]:
    right = [are_right(its, truths)[seen] for its in replies.values()]
    return [
        Result(
            name,
            score(its, truths, seen, groups, top, faults),
            float(right[at].mean() - right[0].mean()),
            difference_interval(right[at], right[0], groups[seen]) if at else None,
            its,
        )
        for at, (name, its) in enumerate(replies.items())
    ]


def _refusals(replies: Mapping[str, list[Reply]]) -> list[str]:
    refusals = {name: [r.refusal for r in its if r.refusal] for name, its in replies.items()}
    return [
        f"{name} gave no answer to {len(its):,} of the queries, which counts as wrong. {its[0]}"
        for name, its in refusals.items()
        if its
    ]
