"""Which diagnoses are taken for which."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from cbr.plots.figures import BLUE, new_figure

MOST_DIAGNOSES = 30
LONGEST_NAME = 28
WIDEST = 7.3  # inches; more would be shrunk to fit the paper, and its labels with it


def confusion_figure(counts: np.ndarray, diagnoses: Sequence[str]) -> Figure:
    """`counts` has a row per true diagnosis. Of very many, the most confused are drawn."""
    mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    shown = np.sort(np.argsort(-mistakes, kind="stable")[:MOST_DIAGNOSES])
    shares = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[np.ix_(shown, shown)]
    names = [shortened(diagnoses[at]) for at in shown]
    side = 1.4 + 0.3 * max(len(shown), 5) + 0.06 * max(map(len, names))
    # In small cells a count may reach over the edge, where white letters would vanish.
    size, darkest = (8, 1) if side <= WIDEST else (7.2, 2)
    side = min(side, WIDEST)
    figure = new_figure(side, side - 0.2)
    axes = figure.subplots()
    shades = LinearSegmentedColormap.from_list("share", ["#f6f8fa", BLUE])
    edges = np.arange(len(shown) + 1) - 0.5
    axes.pcolormesh(edges, edges, shares, cmap=shades, vmin=0, vmax=darkest, edgecolor="white")
    for row, column in np.argwhere(shares):
        colour = "white" if shares[row, column] > 0.6 * darkest else "black"
        count = counts[shown[row], shown[column]]
        axes.text(column, row, str(count), ha="center", va="center", color=colour, size=size)
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Answered", ylabel="True", aspect="equal", ylim=(edges[-1], edges[0]))
    axes.tick_params(length=0, labelsize=size + 1)
    axes.spines[:].set_visible(False)
    if len(shown) < len(diagnoses):
        axes.set_title(f"The {len(shown)} most confused of {len(diagnoses)} diagnoses")
    return figure


def shortened(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
