"""`cbr repeats`."""

from typing import Annotated

import typer

from cbr import wording
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.options import option
from cbr.cli.output import emit_each, note, say, say_table
from cbr.engine.repeats import WITHIN_DAYS, Offender, repeat_offenders

SHOWN = 20


@app.command()
def repeats(
    base_path: opt.BasePath,
    within: Annotated[int, option("DAYS", "How soon a fault must come back.")] = WITHIN_DAYS,
    everything: Annotated[bool, typer.Option("--all", help="List every machine.")] = False,
    json: opt.Json = False,
) -> None:
    """List the machines that had the same fault again soon after its repair, worst first."""
    with opt.open_base(base_path) as base:
        found, library = repeat_offenders(base, within), base.library()
    if json:
        emit_each(found)
    else:
        for each in found if everything else found[:SHOWN]:
            _say_offender(each, within)
        if found[SHOWN:] and not everything:
            say(f"… and {len(found) - SHOWN:,} more; --all lists them.")
    if not found:
        note(
            f"No fault came back within {within} days. Only cases with a machine and a date count."
        )
    if lacking := library.without_cause.sum():
        note(f"Note: Orders without a cause were left out: {lacking:,}. See `cbr label`.")


def _say_offender(found: Offender, within: int) -> None:
    times = "once" if found.repeats == 1 else f"{found.repeats} times"
    cost = " and ".join(wording.money(each.amount, each.currency) for each in found.cost)
    title = f"{found.machine}: {found.diagnosis} came back {times} within {within} days"
    say(f"{title}, for {cost}." if cost else f"{title}.")
    rows = [
        [
            *(order.id, order.key, order.date[:10], order.days_after, "; ".join(order.repairs)),
            None if order.cost is None else wording.money(order.cost, order.currency, bare=True),
        ]
        for order in found.orders
    ]
    say_table(["Case", "Order", "Date", "Days later", "Repair", "Cost"], rows, indent=2)
    say()
