"""An evaluation in words and tables, for the terminal and the report alike."""

from cbr.evaluate.validation import Evaluation

Rows = list[list[str | None]]
MOST_LISTED = 30


def share(value: float | None) -> str | None:
    return None if value is None else f"{value:.1%}"


def span(interval: tuple[float, float] | None) -> str | None:
    return interval and f"{100 * interval[0]:.1f}–{interval[1]:.1%}"


def overview(evaluation: Evaluation) -> str:
    scores = evaluation.results[0].scores
    return (
        f"Split: {evaluation.split.description}."
        f" {scores.n:,} of {len(evaluation.library):,} cases were scored."
    )


def caveats(evaluation: Evaluation) -> list[str]:
    notes = list(evaluation.notes)
    if evaluation.untested:
        names = [f"{name} ({count:,})" for name, count in evaluation.untested.items()]
        more = f" and {len(names) - MOST_LISTED} more" if len(names) > MOST_LISTED else ""
        notes.append(
            "Diagnoses that could not be tested, with their numbers of cases:"
            f" {', '.join(names[:MOST_LISTED])}{more}."
        )
    if unseen := evaluation.results[0].scores.unseen:
        notes.append(
            f"Held-out cases whose diagnosis no training case had: {unseen:,}."
            " They count only towards “New faults unknown”."
        )
    return notes


def accuracy_table(evaluation: Evaluation) -> tuple[list[str], Rows]:
    first = evaluation.results[0]
    header = ["Method", "Accuracy", "95% interval", f"Points above {first.method}", "Macro-F1"]
    header += [f"Top-{first.scores.k}", "MRR", f"Precision@{first.scores.k}"]
    rows = []
    for result in evaluation.results:
        scores, gap = result.scores, result.difference_interval
        rows.append(
            [
                result.method,
                share(scores.accuracy),
                span(scores.accuracy_interval),
                gap
                and f"{100 * result.difference:+.1f} ({100 * gap[0]:+.1f} to {100 * gap[1]:+.1f})",
                f"{scores.macro_f1:.3f}",
                share(scores.top_k),
                f"{scores.mrr:.3f}",
                share(scores.precision_at_k),
            ]
        )
    return header, rows


def faults_table(evaluation: Evaluation) -> tuple[list[str], Rows]:
    """Each single fault's precision and recall, by method."""
    rows: Rows = [
        [
            each.diagnosis,
            f"{each.present:,}",
            result.method,
            share(each.precision),
            share(each.recall),
        ]
        for result in evaluation.results
        for each in result.scores.faults
    ]
    return ["Fault", "Present", "Method", "Precision", "Recall"], sorted(
        rows, key=lambda r: r[0] or ""
    )


def honesty_table(evaluation: Evaluation) -> tuple[list[str], Rows]:
    header = ["Method", "Confidence", "Calibration error", "Match", "Right when match"]
    header += ["Unknown", "New faults unknown"]
    rows = []
    for result in evaluation.results:
        scores, interval = result.scores, result.scores.match_accuracy_interval
        rows.append(
            [
                result.method,
                share(scores.mean_confidence),
                f"{scores.calibration_error:.3f}",
                share(scores.match_rate),
                interval and f"{share(scores.match_accuracy)} ({span(interval)})",
                share(scores.unknown_rate),
                share(scores.unseen_unknown_rate),
            ]
        )
    return header, rows
