"""A query beside a past case: a few panels for each kind of evidence that they share."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from casebase.model import Evidence
from cbr.answer import Answer, FoundFault, SimilarCase
from cbr.features.extract import Query
from cbr.plots.comparison_panels import COLOURS, Panel
from cbr.plots.comparison_places import place_panels
from cbr.plots.comparison_series import series_panels
from cbr.plots.comparison_values import measurement_panels, term_panels
from cbr.plots.figures import WIDTHS, new_figure, save_figure

if TYPE_CHECKING:
    from cbr.engine.base import Base

LETTERS_PER_INCH = 13
LINE_HEIGHT = 0.17


def save_comparison(base: "Base", query: Query, answer: Answer, path: Path) -> None:
    """Draw the query beside the closest case of its first finding, or alone if there is none."""
    found = next(iter(answer.findings), None)
    best = [case for case in answer.voters if case.diagnosis == answer.diagnoses[0].diagnosis]
    case = next(iter((found and found.cases) or best or answer.cases), None)
    unknown = answer.status == "unknown"
    save_figure(case_figure(base, query.evidence, case, unknown, finding=found), path)


def case_figure(
    base: "Base",
    query: Evidence,
    case: SimilarCase | None,
    unknown: bool = False,
    medium: str = "screen",
    finding: FoundFault | None = None,
) -> Figure:
    """`comparison_figure` for one case of an answer, with the machines' registered facts."""
    complete = base.register().complete
    if case is None:
        return comparison_figure(complete(query), None, medium=medium)
    stored = base.case(case.id)
    same = (each for each in stored.findings if finding and each.diagnosis == finding.diagnosis)
    theirs = next(same, stored.findings[0])
    names = [" at ".join(filter(None, [each.diagnosis, each.point])) for each in stored.findings]
    facts = [" + ".join(names), case.machine, case.date and case.date[:10]]
    facts += ["simulated"] * case.simulated + ["the nearest, but not a match"] * unknown
    return comparison_figure(
        complete(query),
        complete(stored.evidence),
        case_label=f"Case {case.id}: {', '.join(filter(None, facts))}",
        first=[why.feature for why in case.why],
        points=[finding.point if finding else None, theirs.point],
        knocking=bool(finding and finding.shows_in == "bearing line"),
        medium=medium,
    )


def comparison_figure(
    query: Evidence,
    case: Evidence | None,
    *,
    case_label: str = "Past case",
    first: Sequence[str] = (),
    points: Sequence[str | None] = (None, None),
    knocking: bool = False,
    medium: str = "screen",
) -> Figure:
    """`first` names the features to show when not all fit. `medium` is a key of `WIDTHS`.

    Of an inspection, that side's point among `points` is drawn: in the direction with the most
    vibration or, if `knocking`, with the tallest bearing line.
    """
    sides = [query] if case is None else [query, case]
    width = WIDTHS[medium]
    letters = int(width * LETTERS_PER_INCH)
    vibration, places = place_panels(sides, points, knocking)
    curves = [*vibration, *series_panels(sides, first)]
    values = [*measurement_panels(sides, first, letters), *term_panels(sides, letters)]
    nothing = Panel("They share no evidence that can be drawn.", 0.4, lambda axes: axes.axis("off"))
    rows = _in_pairs(curves) if medium == "paper" else [[panel] for panel in curves]
    rows = rows + [[panel] for panel in values] or [[nothing]]
    labels = [f"Query: {query.machine}" if query.machine else "Query", case_label]
    labels = [f"{a} ({b})" if b else a for a, b in zip(labels, places, strict=False)]
    if case is None:
        labels = [f"{labels[0]}. No stored case can be compared with it."]
    labels = [textwrap.fill(label, letters - 8) for label in labels]

    legend_height = LINE_HEIGHT * sum(label.count("\n") + 1.3 for label in labels)
    heights = [legend_height, *(max(panel.height for panel in row) for row in rows)]
    figure = new_figure(width, sum(heights))
    top, *strips = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    keys = [Patch(color=colour) for colour in COLOURS[: len(labels)]]
    top.legend(keys, labels, loc="upper left", borderaxespad=0.1)
    for row, strip in zip(rows, strips, strict=True):
        parts = strip.subfigures(1, len(row)) if row[1:] else [strip]
        for panel, part in zip(row, parts, strict=True):
            title = textwrap.fill(panel.title, letters // len(row))
            part.suptitle(title, x=0.012 * len(row), ha="left", weight="bold", size=9)
            panel.draw(part.subplots())
    return figure


def _in_pairs(panels: list[Panel]) -> list[list[Panel]]:
    """Low and side by side, so that an answer fits on a page."""
    low = [replace(panel, height=panel.on_paper or panel.height) for panel in panels]
    return [low[at : at + 2] for at in range(0, len(low), 2)]
