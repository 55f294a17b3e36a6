"""Measurements, codes and words side by side."""

import textwrap
from collections.abc import Sequence
from functools import partial

from matplotlib.axes import Axes

from casebase.model import VELOCITY, Evidence, Measurement
from cbr import wording
from cbr.features.tokens import words_of
from cbr.plots.comparison_panels import COLOURS, Panel, shortened
from cbr.plots.figures import GREEN

MEASUREMENTS_SHOWN = 12
BAR = 0.38


def measurement_panels(sides: list[Evidence], first: Sequence[str], letters: int) -> list[Panel]:
    given = [
        side.measurements | ({"rpm": side.rpm} if side.rpm and not side.signals else {})
        for side in sides
    ]
    shared = [name for name in given[0] if name in given[-1] and name != VELOCITY]
    shown = list(dict.fromkeys([name for name in first if name in shared] + shared))
    rows = {name: [each[name] for each in given] for name in shown[:MEASUREMENTS_SHOWN]}
    if not rows:
        return []
    part = f" ({len(rows)} of {len(shared)})" if len(rows) < len(shared) else ""
    draw = partial(_draw_measurements, rows, letters // 3)
    return [Panel(f"Measurements{part}, each on its own scale", 0.4 + 0.34 * len(rows), draw)]


def term_panels(sides: list[Evidence], letters: int) -> list[Panel]:
    panels = []
    for title, terms in (
        ("Codes", [side.codes for side in sides]),
        ("Words", [words_of(side.text or "") for side in sides]),
    ):
        if all(terms):
            groups = [
                (textwrap.fill(text, letters, max_lines=3, placeholder=" …"), colour)
                for text, colour in _term_groups(terms)
            ]
            lines = sum(text.count("\n") + 1.3 for text, _ in groups)
            panels.append(Panel(title, 0.35 + 0.16 * lines, partial(_draw_terms, groups, lines)))
    return panels


def _term_groups(terms: Sequence[Sequence[str]]) -> list[tuple[str, str]]:
    if len(terms) == 1:
        return [(" ".join(terms[0]), COLOURS[0])]
    query, case = ({term.casefold(): term for term in each} for each in terms)
    groups = (
        ("In both", [query[key] for key in query if key in case] or ["none"], GREEN),
        ("Only in the query", [query[key] for key in query if key not in case], COLOURS[0]),
        ("Only in the case", [case[key] for key in case if key not in query], COLOURS[1]),
    )
    return [(f"{label}: {' '.join(found)}", colour) for label, found, colour in groups if found]


def _draw_terms(groups: list[tuple[str, str]], lines: float, axes: Axes) -> None:
    axes.set(ylim=(lines, 0))
    axes.axis("off")
    line = 0.0
    for text, colour in groups:
        axes.text(0.005, line, text, color=colour, va="top", in_layout=False)
        line += text.count("\n") + 1.3


def _draw_measurements(rows: dict[str, list[Measurement]], letters: int, axes: Axes) -> None:
    lowest = 0.0
    for row, values in enumerate(rows.values()):
        largest = max((abs(value) for value in values if not isinstance(value, str)), default=0)
        for at, (value, colour) in enumerate(zip(values, COLOURS, strict=False)):
            length = 0 if isinstance(value, str) else value / (largest or 1)
            lowest = min(lowest, length)
            height = row + BAR * (at - (len(values) - 1) / 2)
            axes.barh(height, length, 0.85 * BAR, color=colour)
            text = shortened(wording.number(value), letters)
            axes.text(max(length, 0) + 0.02, height, text, color=colour, va="center", size=8)
    axes.set_yticks(range(len(rows)), [shortened(name, letters) for name in rows])
    axes.set(xticks=[], xlim=(lowest, 1.3), ylim=(len(rows) - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.spines["bottom"].set_visible(False)
