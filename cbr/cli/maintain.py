"""`cbr maintain` and `cbr retention`: which cases take part in retrieval."""

from collections import Counter
from dataclasses import asdict
from typing import Annotated

import typer

from casebase.model import WRONG
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.options import option
from cbr.cli.output import emit, say, say_table, warn
from cbr.engine.confirming import retention_policy, set_retention_policy
from cbr.engine.maintenance import Pruning, apply_pruning, preview_pruning, require_unchanged
from cbr.retain.policies import POLICIES

SHOWN = 20


@app.command()
def maintain(
    base_path: opt.BasePath,
    method: Annotated[
        str, option("drop4|all-knn|confidence", "How to choose the cases.")
    ] = "drop4",
    apply: Annotated[bool, typer.Option("--apply", help="Retire them.")] = False,
    as_of: Annotated[
        int | None, option("CHANGE", "Refuse if the base has changed since that preview.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="List every case.")] = False,
    json: opt.Json = False,
) -> None:
    """Preview or apply pruning. Nothing is deleted, and `cbr undo` takes it back."""
    with opt.open_base(base_path) as base:
        if apply:
            base.require_writable()
        if as_of is not None:
            require_unchanged(base, as_of)
        pruning = preview_pruning(base, method.strip().lower())
        if as_of is not None:
            require_unchanged(base, as_of)
        change = apply_pruning(base, pruning) if apply else None
        if json:
            emit({**asdict(pruning), "kept": pruning.kept, "change": change})
        else:
            _say_pruning(pruning, change, None if everything else SHOWN)
        warn(pruning.warnings)
        if change:
            base.refresh()


@app.command()
def retention(
    base_path: opt.BasePath,
    policy: Annotated[
        str | None, typer.Argument(metavar="[POLICY]", help=f"One of {', '.join(POLICIES)}.")
    ] = None,
    json: opt.Json = False,
) -> None:
    """Show or set which confirmed cases take part in retrieval. All of them are stored."""
    with opt.open_base(base_path) as base:
        if policy is not None:
            set_retention_policy(base, policy.strip().lower())
        current = retention_policy(base)
    if json:
        emit({"retention": current})
    else:
        rows = [["*" * (name == current), name, meaning] for name, meaning in POLICIES.items()]
        say_table(["", "Policy", "Meaning"], rows)


def _say_pruning(pruning: Pruning, change: int | None, most: int | None) -> None:
    if not pruning.retire:
        say(f"Nothing to retire: {pruning.method} keeps all {pruning.active:,} active cases.")
        return
    shown = sorted(pruning.retire, key=lambda each: each.reason != WRONG)[:most]
    rows = [[each.id, each.diagnosis, each.reason, each.why] for each in shown]
    say_table(["Case", "Diagnosis", "Retire as", "Why"], rows)
    if hidden := len(pruning.retire) - len(shown):
        say(f"… and {hidden:,} more" + ("." if change else "; --all lists them."))
    reasons = Counter(each.reason for each in pruning.retire)
    say()
    say(
        f"{'Retired' if change else 'Would retire'} {len(pruning.retire):,} of {pruning.active:,}"
        f" cases ({', '.join(f'{count:,} {reason}' for reason, count in reasons.items())}),"
        f" keeping {pruning.kept:,} ({pruning.kept / pruning.active:.0%})."
    )
    if trial := pruning.held_out:
        say(
            f"Accuracy on {trial.tested:,} held-out cases: {trial.before:.1%} before,"
            f" {trial.after:.1%} after."
        )
    if change:
        say(f"This is change {change}. `cbr undo` takes it back.")
    else:
        say(f"Nothing was changed. To retire exactly these, add --apply --as-of {pruning.as_of}.")
