"""An evaluation as one self-contained HTML page."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from cbr.evaluate import summary
from cbr.evaluate.scores import MethodScores
from cbr.evaluate.validation import Evaluation, Result
from cbr.plots.confusion import confusion_figure, shortened
from cbr.plots.figures import BLUE, GREEN, GREY, ORANGE, RED, new_figure
from cbr.plots.report import Note, Picture, ReportTable, Section, render_report

ACCURACY = (
    "An answer is right if it names exactly the faults that were present, whatever its status."
    " The intervals allow for cases of one group being right or wrong together. Two methods"
    " differ only if the interval of the points between them excludes 0."
)
HONESTY = (
    "A match should be right nine times in ten. Unknown is a mistake on a fault that the base"
    " knows, and the right status on a new one. The baselines give no status."
)


def write_report(evaluation: Evaluation, path: str | Path, title: str = "Evaluation") -> None:
    """One self-contained page of tables and plots.

    Parameters
    ----------
    evaluation
        What `evaluate` gave.
    path
        The HTML file to write.
    title
        Its heading.
    """
    results = evaluation.results
    intervals = Picture.of(_accuracy_figure(results), "Accuracy, with its 95% interval.")
    calibration = Picture.of(
        _calibration_figure(results),
        "Points below the diagonal are overconfident. Larger points stand for more answers.",
    )
    notes = [Note(text) for text in summary.caveats(evaluation)]
    sections = [
        Section(
            "How often it is right",
            [*notes, ReportTable(*summary.accuracy_table(evaluation)), intervals, ACCURACY],
        ),
        Section(
            "Whether its confidence holds",
            [ReportTable(*summary.honesty_table(evaluation)), calibration, HONESTY],
        ),
        Section("By diagnosis", ["The share of cases found.", _by_diagnosis(evaluation)]),
        Section("Confusion", [_confusion(result.method, result.scores) for result in results]),
    ]
    if len(evaluation.library.compound):
        table = ReportTable(*summary.faults_table(evaluation))
        sections.insert(-1, Section("By single fault", ["Alone or beside others.", table]))
    Path(path).write_text(render_report(title, summary.overview(evaluation), sections), "utf-8")


def _confusion(method: str, scores: MethodScores) -> Picture:
    figure = confusion_figure(np.array(scores.confusion), scores.diagnoses)
    return Picture.of(figure, f"{method}. Shading is the share of the row.")


def _by_diagnosis(evaluation: Evaluation) -> ReportTable:
    library, results = evaluation.library, evaluation.results
    asked = np.zeros(len(library), bool)
    asked[evaluation.rows] = True
    scored = library.labels[asked & evaluation.split.answerable(library)]
    hits = [
        dict(zip(each.scores.diagnoses, np.diagonal(each.scores.confusion), strict=True))
        for each in results
    ]
    counts = np.bincount(scored, minlength=len(library.diagnoses))
    rows = [
        [name, count, *(summary.share(its[name] / count) if count else None for its in hits)]
        for name, count in zip(library.diagnoses, counts, strict=True)
    ]
    return ReportTable(["Diagnosis", "Scored", *(each.method for each in results)], rows)


def _accuracy_figure(results: list[Result]) -> Figure:
    figure = new_figure(7, 0.6 + 0.32 * len(results))
    axes = figure.subplots()
    for at, result in enumerate(results):
        colour = GREY if result.scores.match_rate is None else BLUE
        axes.plot(result.scores.accuracy_interval, [at, at], color=colour, linewidth=2)
        axes.plot(result.scores.accuracy, at, "o", color=colour, clip_on=False)
    axes.set_yticks(range(len(results)), [shortened(result.method) for result in results])
    axes.set(xlim=(0, 1), ylim=(len(results) - 0.4, -0.6))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x", color="#e8ebef")
    return figure


def _calibration_figure(results: list[Result]) -> Figure:
    figure = new_figure(6, 3.8)
    axes = figure.subplots()
    axes.set_prop_cycle(color=[BLUE, ORANGE, GREEN, RED, "#7b4fa3", "#1b8a94", "#8a6d1b", "black"])
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    lines = []
    for result in results:
        counts, x, y = np.transpose(
            [(b.count, b.confidence, b.accuracy) for b in result.scores.calibration]
        )
        lines += axes.plot(x, y, alpha=0.6)
        axes.scatter(x, y, 8 + 160 * counts / counts.sum(), lines[-1].get_color(), clip_on=False)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Confidence", ylabel="Share that was right")
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(PercentFormatter(1))
    figure.legend(lines, [shortened(each.method) for each in results], loc="outside right upper")
    return figure
