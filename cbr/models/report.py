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
from cbr.plots.report import Note, Picture, ReportTable, Section, render_report

CURVES = 6
LONGEST_NAME = 60


def last_report_html(base: Base) -> str | None:
    ranking = last_ranking(base)
    return None if ranking is None else report_html(ranking, base.store.path.name)


def report_html(ranking: Ranking, base_name: str) -> str:
    weights = ", ".join(f"{name} {weight:g}" for name, weight in ranking.weights.items() if weight)
    header, rows = summary.validation_table(ranking)
    sections = [
        Section(
            "Ranking",
            [
                f"Ranked on {ranking.at[:10]}. {ranking.description} Weights: {weights}.",
                *map(Note, ranking.notes),
                ReportTable(header[:-1], [row[:-1] for row in rows]),  # the reasons follow as text
                *summary.unranked(ranking.entries),
            ],
        )
    ]
    if ranking.ranked:
        caption = "Closeness as the weight moves from the scores to time and size."
        stability = ReportTable(*summary.stability_table(ranking), text_columns=2)
        picture = Picture.of(_sweep_figure(ranking.ranked), caption)
        sections.append(Section("How stable the winner is", [stability, picture]))
    if finalists := [(entry, entry.test) for entry in ranking.entries if entry.test]:
        unseen = "These cases played no part in tuning or ranking."
        sections.append(
            Section("Final test", [unseen, ReportTable(*summary.final_test_table(ranking))])
        )
        sections += [_finalist(*each, ranking.diagnoses) for each in finalists]
    return render_report(f"Models for {base_name}", summary.verdict(ranking), sections)


def _finalist(entry: RankedModel, test: FinalTest, diagnoses: list[str]) -> Section:
    options = ", ".join(f"{name} = {value}" for name, value in entry.candidate.options.items())
    parts: list[str | Picture] = [f"Tuned to {options}."] if options else []
    confusion = confusion_figure(np.array(test.confusion), diagnoses)
    parts.append(Picture.of(confusion, "Confusion matrix of the final test."))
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
