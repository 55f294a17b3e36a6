"""`cbr health`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from casebase.errors import InputError
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.options import option
from cbr.cli.output import emit, note, say, say_table
from cbr.engine.health import Health, health_report
from cbr.retain.findings import Cases

SHOWN = 10

# A title, advice, a table's header and its rows.
Section = tuple[str, str, list[str], Sequence[Sequence[object]]]


@app.command()
def health(
    base_path: opt.BasePath,
    picture: Annotated[
        Path | None, option("FILE", "Draw the base on its SOM: .png, .svg or .pdf.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="List every finding.")] = False,
    json: opt.Json = False,
) -> None:
    """Find duplicates, conflicts, probable wrong labels, thin spots and misspelt names."""
    with opt.open_base(base_path) as base:
        report = health_report(base)
    for caveat in report.caveats:
        note(f"Note: {caveat}")
    if json:
        emit({name: part for name, part in asdict(report).items() if name != "map"})
    else:
        _say_report(report, None if everything else SHOWN)
    if picture:
        from cbr.plots.figures import save_figure
        from cbr.plots.som_map import som_map

        if report.map is None:
            raise InputError(f"{base_path} has no active case to draw.")
        save_figure(som_map(report.map, [each.id for each in report.mislabelled]), picture)
        note(f"Wrote {picture}.")


def _say_report(report: Health, most: int | None) -> None:
    say(
        "Cases: {active:,} active, {retired:,} retired, {review:,} in review.".format(
            **report.states
        )
    )
    if report.without_cause:
        say(f"Without a cause: {report.without_cause:,}. `cbr label` suggests one for each.")
    for title, advice, header, rows in _sections(report, most):
        say()
        say(f"{title}: {len(rows):,}. {advice}" if rows else f"{title}: none.")
        if rows:
            say_table(header, rows[:most], indent=2)
        if hidden := len(rows) - len(rows[:most]):
            say(f"  … and {hidden:,} more; --all lists them.")


def _sections(report: Health, most: int | None) -> list[Section]:
    def listed(items: Sequence[object]) -> str:
        hidden = len(items) - len(items[:most])
        return ", ".join(map(str, items[:most])) + (f" and {hidden:,} more" if hidden else "")

    def groups(title: str, advice: str, found: list[Cases]) -> Section:
        rows = [[each.diagnosis, listed(each.ids)] for each in found]
        return title, advice, ["Diagnosis", "Case numbers"], rows

    several, vouch = "", ", or vouch for it with `cbr pin`" * report.may_vouch
    if any(each.of_several for each in report.mislabelled):
        several = " Give each fault a --diagnosis of its own; --set diagnosis_2= takes one away."
    return [
        (
            "Probably mislabelled cases",
            f"Correct one with `cbr edit`{vouch}.{several}",
            ["Case", "Diagnosis", "Similar cases say", "Their vote"],
            [[s.id, s.diagnosis, s.suggested, f"{s.support:.0%}"] for s in report.mislabelled],
        ),
        (
            "Look-alikes with conflicting diagnoses",
            "One is wrong, or the evidence lacks what tells them apart.",
            ["Cases", "Evidence", "Diagnoses", "At odds with the rest"],
            [
                [
                    listed(each.ids),
                    "identical" if each.identical else "very similar",
                    listed(list(dict.fromkeys(each.diagnoses))),
                    listed(each.odd),
                ]
                for each in report.conflicts
                if not each.only_spelling
            ],
        ),
        (
            "Near-identical spellings",
            "`cbr merge BASE` shows them, and joins them all in one step.",
            ["Field", "Spellings (cases)"],
            [
                [each.field, " | ".join(f"{name} ({n:,})" for name, n in each.counts.items())]
                for each in report.spellings
            ],
        ),
        (
            "Diagnoses that cannot be told apart",
            "Record more evidence"
            + ("." if any(each.of_several for each in report.confusable) else ", or merge them."),
            ["Diagnosis", "Taken for", "Mixed up"],
            [[*each.diagnoses, f"{each.rate:.0%}"] for each in report.confusable],
        ),
        groups("Diagnoses with too few cases", "Add more.", report.too_few),
        groups("Sets of duplicates", "`cbr remove` drops those entered twice.", report.duplicates),
        groups(
            "Diagnoses with pivotal cases",
            "No other case solves these; `cbr pin` keeps one from being retired.",
            report.pivotal,
        ),
    ]
