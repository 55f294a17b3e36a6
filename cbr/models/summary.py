"""A ranking in words and tables, for the terminal and the report alike."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from cbr.models.ranking import RankedModel, Ranking
from cbr.models.topsis import sweep_table

Rows = list[list[object]]
_SHARES = ("accuracy", "precision", "recall", "f1", "f2")


def verdict(ranking: Ranking) -> str:
    if (winner := ranking.winner) is None:
        finished = any(entry.scores for entry in ranking.entries)
        why = "kept the limits and clearly beat guessing" if finished else "finished"
        return f"No model is recommended: none {why}."
    text = f"Recommended: {winner.name}, {winner.scores['accuracy']:.1%} right in validation"
    if test := winner.test:
        text += f" and {test.scores['accuracy']:.1%} in the final test"
    return f"{text}."


def validation_table(ranking: Ranking) -> tuple[list[str], Rows]:
    rows: Rows = [
        [
            entry.name,
            entry.rank,
            None if entry.closeness is None else f"{entry.closeness:.3f}",
            *_cells(entry.scores),
            entry.reason,
        ]
        for entry in ranking.entries
        if entry.scores
    ]
    return ["Candidate", "Rank", "Closeness", *ranking.weights, "Not ranked because"], rows


def final_test_table(ranking: Ranking) -> tuple[list[str], Rows]:
    rows: Rows = [
        [entry.name, "{:.0%} to {:.0%}".format(*entry.test.interval), *_cells(entry.test.scores)]
        for entry in ranking.entries
        if entry.test
    ]
    return ["Final test", "95% interval", *ranking.weights], rows


def unranked(entries: Iterable[RankedModel]) -> list[str]:
    names = defaultdict(list)
    for entry in entries:
        if entry.reason:
            status = "Not ranked" if entry.scores else entry.status.capitalize()
            names[f"{status} ({entry.reason})"].append(entry.name)
    return [f"{why}: {', '.join(its)}." for why, its in names.items()]


def stability_table(ranking: Ranking) -> tuple[list[str], Rows]:
    swept = np.array([entry.sweep for entry in ranking.ranked]).T
    return sweep_table([entry.name for entry in ranking.ranked], swept, "quality")


def _cells(scores: dict[str, float]) -> list[str]:
    return [_cell(name, value) for name, value in scores.items()]


def _cell(name: str, value: float) -> str:
    if name in _SHARES:
        return f"{value:.3f}"
    if name == "size":
        return f"{value / 1000:,.0f} kB"
    if name in ("train_time", "predict_time"):
        return f"{value:,.1f} s" if value >= 0.9995 else f"{1000 * value:.3g} ms"
    return f"{value:.4g}"
