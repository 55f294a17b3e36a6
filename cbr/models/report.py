"""A ranking as one HTML page."""

import numpy as np
from matplotlib.figure import Figure

from cbr.engine.base import Base
from cbr.models import summary
from cbr.models.catalogue import ENGINE
from cbr.models.ranking import FinalTest, RankedModel, Ranking, last_ranking
from cbr.models.topsis import SWEEP_SHARES
from cbr.plots.confusion import confusion_figure
from cbr.plots.figures import BLUE, new_figure
from cbr.plots.report import Bullets, Note, Part, Picture, ReportTable, Section, render_report

CURVES = 6
LONGEST_NAME = 60


def last_report_html(base: Base) -> str | None:
    ranking = last_ranking(base)
    return None if ranking is None else report_html(ranking, base.store.path.name)


def report_html(ranking: Ranking, base_name: str) -> str:
    advice, *reasons = ranking.verdict
    sections = [Section(advice, [" ".join(reasons), *map(Note, ranking.notes)])]
    for table in summary.tables(ranking):
        parts: list[Part] = [table.introduction, ReportTable(table.header, table.rows)]
        if table.title == summary.STABILITY:
            caption = "Each candidate's closeness. The highest line ranks first."
            parts.append(Picture.of(_sweep_figure(ranking.ranked), caption))
        sections.append(Section(table.title, [*parts, Bullets(table.terms)]))
    if left_out := summary.unranked(ranking.entries):
        sections.append(Section("Candidates without a rank", [Bullets(left_out)]))
    sections += [_finalist(e, e.test, ranking.diagnoses) for e in ranking.entries if e.test]
    return render_report(f"Models for {base_name}", f"Ranked on {ranking.at[:10]}.", sections)


def _finalist(entry: RankedModel, test: FinalTest, diagnoses: list[str]) -> Section:
    options = ", ".join(f"{name} = {value}" for name, value in entry.candidate.options.items())
    parts: list[str | Picture] = [f"Tuned to {options}."] if options else []
    confusion = confusion_figure(np.array(test.confusion), diagnoses)
    parts.append(
        Picture.of(
            confusion, "Confusion matrix of the final test: right answers lie on the diagonal."
        )
    )
    if test.importance:
        meaning = (
            "its mean share in the reasons why cases matched"
            if entry.candidate == ENGINE
            else "how far the true diagnosis's probability falls when it is shuffled"
        )
        caption = f"Feature importance: {meaning}."
        parts.append(Picture.of(_importance_figure(test.importance), caption))
    return Section(entry.name, parts)


def _sweep_figure(ranked: list[RankedModel]) -> Figure:
    figure = new_figure(8, 3.4)
    axes = figure.subplots()
    winners = np.argmax([entry.sweep for entry in ranked], axis=0)
    for at in sorted({*range(min(CURVES, len(ranked))), *winners}):
        axes.plot(SWEEP_SHARES, ranked[at].sweep, marker=".", label=ranked[at].name)
    axes.set(xlabel="Weight on quality", ylabel="Closeness", xlim=(1.02, -0.02))
    figure.legend(loc="outside right upper")
    return figure


def _importance_figure(importance: dict[str, float]) -> Figure:
    figure = new_figure(7, 0.7 + 0.22 * len(importance))
    axes = figure.subplots()
    axes.barh(range(len(importance)), list(importance.values()), color=BLUE)
    axes.set_yticks(range(len(importance)), [name[:LONGEST_NAME] for name in importance])
    axes.invert_yaxis()
    return figure
