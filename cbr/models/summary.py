"""A ranking in words and tables, for the terminal and the report alike."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import starmap
from typing import NamedTuple

import numpy as np

from cbr.models.ranking import RankedModel, Ranking
from cbr.models.topsis import sweep_table

Rows = list[list[object]]
STABILITY = "How stable the first place is"
_SHARES = ("accuracy", "precision", "recall", "f1", "f2")
_CRITERIA = {
    "accuracy": "the share of the cases that it named rightly",
    "precision": "how often it was right when it named a diagnosis",
    "recall": "how many of a diagnosis's cases it found",
    "f1": "precision and recall in one figure; rare diagnoses count as much as common ones",
    "f2": "the same, with recall counting double",
    "train_time": "the time to learn from the cases",
    "predict_time": "the time to answer one case",
    "size": "what it takes to store",
}
_NAMES = (
    "Candidate: its inputs, then its model. features/engine is the case engine, which answers"
    " your queries."
)
_INTERVAL = "95% interval: where the accuracy would probably lie with many more cases."
_GAIN = (
    "Points above engine: its accuracy less the engine's on the same cases, with its 95% interval."
    " It beats the engine only if that lies wholly above 0."
)
_CLOSENESS = (
    "Closeness: from 0 to 1, how near it comes to the best figure in every weighted criterion at"
    " once (TOPSIS). It gives the rank."
)


class Table(NamedTuple):
    title: str
    introduction: str
    header: list[str]
    rows: Rows
    terms: list[str]  # what its columns mean


def tables(ranking: Ranking) -> list[Table]:
    """Those that have rows."""
    every = (_validation(ranking), _final_test(ranking), _criteria(ranking), _stability(ranking))
    return [table for table in every if table.rows]


def _validation(ranking: Ranking) -> Table:
    rows: Rows = [
        [entry.name, entry.rank, *_accuracy(entry.scores, entry.interval), _gain(entry)]
        for entry in ranking.entries
        if entry.scores
    ]
    return Table(
        "Validation",
        "Each candidate learned from some of the cases and answered the others, in turns (folds)."
        f" The ranking and the choice of a model rest on this alone. {ranking.description}",
        ["Candidate", "Rank", "Accuracy", "95% interval", "Points above engine"],
        rows,
        [
            _NAMES,
            f"Accuracy: {_CRITERIA['accuracy']}.",
            f"{_INTERVAL} {ranking.validation_scope}",
            _GAIN,
        ],
    )


def _final_test(ranking: Ranking) -> Table:
    rows: Rows = [
        [entry.name, *_accuracy(test.scores, test.interval), _cell("f1", test.scores["f1"])]
        for entry in ranking.entries
        if (test := entry.test)
    ]
    return Table(
        "Final test",
        "A check on the leading candidates, with cases that were put aside at the start and played"
        " no part in tuning or ranking.",
        ["Candidate", "Accuracy", "95% interval", "F1"],
        rows,
        [f"{_INTERVAL} {ranking.test_scope}", f"F1: {_CRITERIA['f1']}."],
    )


def _criteria(ranking: Ranking) -> Table:
    rows: Rows = [
        [
            entry.name,
            None if entry.closeness is None else f"{entry.closeness:.3f}",
            *starmap(_cell, entry.scores.items()),
        ]
        for entry in ranking.entries
        if entry.scores
    ]
    terms = [
        f"{name}: {_CRITERIA.get(name, 'a criterion of your own')}; weight {weight:g}."
        for name, weight in ranking.weights.items()
    ]
    header = ["Candidate", "Closeness", *ranking.weights]
    return Table("Criteria", "The figures behind the ranks.", header, rows, [_CLOSENESS, *terms])


def _stability(ranking: Ranking) -> Table:
    names, swept = [e.name for e in ranking.ranked], np.array([e.sweep for e in ranking.ranked]).T
    header, rows = sweep_table(names, swept, "quality") if names[1:] else ([], [])
    introduction = (
        "Who ranks first as the weight moves from right answers (quality) to time and size."
    )
    return Table(STABILITY, introduction, header, rows, [])


def unranked(entries: Iterable[RankedModel]) -> list[str]:
    names = defaultdict(list)
    for entry in entries:
        if entry.reason:
            status = "Not ranked" if entry.scores else entry.status.capitalize()
            names[f"{status} ({entry.reason})"].append(entry.name)
    return [f"{why}: {', '.join(its)}." for why, its in names.items()]


def _accuracy(scores: dict[str, float], interval: list[float] | None) -> list[str | None]:
    """A single independent case gives no interval."""
    span = interval and interval != [0, 1] and "{:.0%} to {:.0%}".format(*interval)
    return [f"{scores['accuracy']:.1%}", span or None]


def _gain(entry: RankedModel) -> str | None:
    if entry.gain is None or entry.gain_interval is None:
        return None
    low, high = entry.gain_interval
    return f"{100 * entry.gain:+.1f} ({100 * low:+.1f} to {100 * high:+.1f})"


def _cell(name: str, value: float) -> str:
    if name in _SHARES:
        return f"{value:.3f}"
    if name == "size":
        return f"{value / 1000:,.0f} kB"
    if name in ("train_time", "predict_time"):
        return f"{value:,.1f} s" if value >= 0.9995 else f"{1000 * value:.3g} ms"
    return f"{value:.4g}"
