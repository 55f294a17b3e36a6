"""`cbr alerts`."""

from typing import Annotated

import typer

from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.options import option
from cbr.cli.output import emit, emit_each, say, say_table
from cbr.engine.listing import case_summary
from cbr.monitor.alerts import (
    alert_summary,
    confirm_alert,
    dismiss_alert,
    headline,
    stored_alert,
    stored_alerts,
)

alerts = typer.Typer(no_args_is_help=True, help="List, confirm and dismiss a monitor's alerts.")
app.add_typer(alerts, name="alerts")
Number = Annotated[int, typer.Argument(metavar="ALERT", help="The alert's number.")]


@alerts.command("list")
def list_all(base_path: opt.BasePath, json: opt.Json = False) -> None:
    """List the stored alerts: open ones first, then the newest."""
    with opt.open_base(base_path) as base:
        found = stored_alerts(base)
    if json:
        emit_each(map(alert_summary, found))
    elif not found:
        say("No alert is stored.")
    else:
        header = ["Alert", "State", "Opened", "Stream", "Row", "Finding", "Sensors", "Found to be"]
        rows = [
            [
                *(each.episode, each.state, each.opened_at, each.stream, each.start_row),
                *(headline(each.finding), ", ".join(each.finding.sensors), each.found),
            ]
            for each in found
        ]
        say_table(header, rows)


@alerts.command("confirm")
def confirm_one(
    base_path: opt.BasePath,
    number: Number,
    diagnosis: Annotated[
        str | None, option("FAULT", "By default the fault that the alert names.")
    ] = None,
    severity: opt.Severity = None,
    repair: opt.Repair = None,
    outcome: opt.Outcome = None,
    json: opt.Json = False,
) -> None:
    """Record the fault that was found; the alert's evidence becomes a case."""
    with opt.open_base(base_path) as base:
        solution = {"severity": severity, "repair": repair, "outcome": outcome}
        case = confirm_alert(base, number, diagnosis, **solution)
        if json:
            emit(case_summary(case))
        else:
            say(f"Alert {number} is case {case.id}: {case.diagnosis}.")
        base.refresh()


@alerts.command("dismiss")
def dismiss_one(base_path: opt.BasePath, number: Number, json: opt.Json = False) -> None:
    """Record that nothing was wrong; the next such event stays quiet."""
    with opt.open_base(base_path) as base:
        case = dismiss_alert(base, number)
        if json:
            emit(alert_summary(stored_alert(base, number)))
        elif case:
            say(f"Alert {number} is case {case.id}: {case.diagnosis}. Such events now stay quiet.")
        else:
            say(f"Alert {number} is acknowledged. It has no evidence to make a case of.")
        base.refresh()
