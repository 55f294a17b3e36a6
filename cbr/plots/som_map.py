"""The base on its self-organising map: a dot for each case, coloured by diagnosis."""

import textwrap
from collections import Counter
from collections.abc import Collection

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from cbr.plots.figures import GREY, new_figure
from cbr.retain.case_map import CaseMap

_COLOURS = [colormaps["tab20"](at) for at in [*range(0, 20, 2), *range(1, 20, 2)] if at // 2 != 7]


def som_map(cases: CaseMap, suspects: Collection[int] = (), width: float = 9) -> Figure:
    """The cases numbered in `suspects` are ringed."""
    figure = new_figure(width, 6)
    axes = figure.subplots()
    rows, columns = np.divmod(cases.cells, cases.shape[1])
    x, y = np.array([columns, rows]) + np.random.default_rng(0).uniform(0.12, 0.88, (2, len(rows)))
    size = float(np.clip(20_000 / len(rows), 6, 50))
    diagnoses = np.array(cases.diagnoses, object)
    named = [name for name, _ in Counter(cases.diagnoses).most_common(len(_COLOURS))]
    layers = [
        (textwrap.fill(name, 32, max_lines=2), diagnoses == name, {"color": colour, "s": size})
        for name, colour in zip(named, _COLOURS, strict=False)
    ]
    ring = {"facecolors": "none", "edgecolors": "black", "linewidths": 0.7, "s": 3.5 * size}
    layers += [
        ("other diagnoses", ~np.isin(diagnoses, named), {"color": GREY, "s": size}),
        ("probably mislabelled", np.isin(cases.ids, list(suspects)), ring),
    ]
    drawn = {
        axes.scatter(x[mask], y[mask], **style): f"{name} ({mask.sum():,})"
        for name, mask, style in layers
        if mask.any()
    }
    figure.legend(drawn.keys(), drawn.values(), loc="outside right upper")
    axes.set(xticks=range(cases.shape[1] + 1), yticks=range(cases.shape[0] + 1), aspect="equal")
    axes.set(xlim=(0, cases.shape[1]), ylim=(0, cases.shape[0]), axisbelow=True)
    axes.tick_params(length=0, labelbottom=False, labelleft=False)
    axes.grid(color="#e5e7eb")
    axes.spines[:].set(visible=True, color="#e5e7eb")
    axes.set_title("Similar cases lie close together")
    return figure
