"""Plots as SVG. matplotlib is loaded on first use, and draws for one thread at a time."""

import threading
from typing import Literal

from casebase.model import Case, Evidence
from cbr.answer import Answer, SimilarCase
from cbr.engine.base import Base
from cbr.engine.trend import Trend
from cbr.remaining import RemainingLife
from cbr.retain.case_map import CaseMap

Medium = Literal["screen", "phone", "paper"]

drawing = threading.Lock()


def comparison(
    base: Base, query: Evidence, answer: Answer, case: SimilarCase | None, medium: Medium = "screen"
) -> bytes:
    with drawing:
        from cbr.plots.comparison import case_figure
        from cbr.plots.figures import svg

        return svg(case_figure(base, query, case, answer.status == "unknown", medium))


def case_alone(base: Base, case: Case, medium: Medium) -> bytes:
    with drawing:
        from cbr.plots.comparison import comparison_figure
        from cbr.plots.figures import svg

        evidence = base.register().complete(case.evidence)
        figure = comparison_figure(evidence, None, medium=medium)
        figure.subfigs[0].legends.clear()  # it would call the case a query
        return svg(figure)


def trend(found: Trend, medium: Medium) -> bytes:
    with drawing:
        from cbr.plots.figures import WIDTHS, svg
        from cbr.plots.trend import trend_figure

        return svg(trend_figure(found, WIDTHS[medium]))


def waterfall(
    base: Base, machine: str, point: str | None, direction: str | None, medium: Medium
) -> bytes:
    with drawing:
        from cbr.plots.figures import WIDTHS, svg
        from cbr.plots.waterfall import waterfall_figure

        figure = waterfall_figure(base, machine, point, direction)
        figure.set_figwidth(WIDTHS[medium])
        return svg(figure)


def life(base: Base, found: list[RemainingLife], medium: Medium) -> bytes:
    with drawing:
        from cbr.plots.figures import WIDTHS, svg
        from cbr.plots.life import life_figure

        return svg(life_figure(base, found, WIDTHS[medium]))


def case_map(cases: CaseMap, suspects: list[int], medium: Medium) -> bytes:
    with drawing:
        from cbr.plots.figures import WIDTHS, svg
        from cbr.plots.som_map import som_map

        return svg(som_map(cases, suspects, WIDTHS[medium] if medium == "paper" else 9))


def models_report(base: Base) -> str | None:
    with drawing:
        from cbr.models.report import last_report_html

        return last_report_html(base)
