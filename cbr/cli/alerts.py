"""`cbr alerts`."""

from typing import Annotated

import typer

from casebase.counting import counted
from casebase.errors import InputError
from casebase.findings import diagnoses_of
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.confirm import Correct, New
from cbr.cli.options import option
from cbr.cli.output import emit, emit_each, say, say_table
from cbr.engine.base import Base
from cbr.engine.listing import case_summary
from cbr.engine.new_names import check_diagnoses
from cbr.engine.on_record import UNSEEN
from cbr.engine.watched import overview_of, retire
from cbr.monitor.alerts import (
    acknowledge,
    acknowledge_all,
    alert_summary,
    confirm_alert,
    dismiss_alert,
    gist,
    headline,
    stored_alert,
    stored_alerts,
)

alerts = typer.Typer(no_args_is_help=True, help="Deal with the monitors' alerts and streams.")
app.add_typer(alerts, name="alerts")
Number = Annotated[int, typer.Argument(metavar="ALERT", help="The alert's number.")]


@alerts.command("list")
def list_all(base_path: opt.BasePath, json: opt.Json = False) -> None:
    """List the stored alerts: unacknowledged ones, open ones, then the newest."""
    with opt.open_base(base_path) as base:
        found = stored_alerts(base)
    if json:
        emit_each(map(alert_summary, found))
    elif not found:
        say("No alert is stored.")
    else:
        header = ["Alert", "State", "Seen by", "Opened", "Machine", "Stream", "Row", "Finding"]
        rows = [
            [
                *(each.episode, each.state, each.acknowledged_by or "nobody", each.opened_at),
                *(each.machine, each.stream, each.start_row),
                *(headline(each.finding), ", ".join(each.finding.sensors), each.found),
            ]
            for each in found
        ]
        say_table([*header, "Sensors", "Found to be"], rows)


@alerts.command("acknowledge")
def acknowledge_some(
    base_path: opt.BasePath,
    numbers: Annotated[list[int] | None, typer.Argument(metavar="ALERT...")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every unacknowledged alert.")] = False,
    json: opt.Json = False,
) -> None:
    """Say that you have seen alerts, which stops their alarm."""
    if every == bool(numbers):
        raise InputError("Give either the numbers of the alerts, or --all.")
    with opt.open_base(base_path) as base:
        new = acknowledge(base, *numbers) if numbers else acknowledge_all(base)
        if json:
            emit_each(alert_summary(stored_alert(base, each)) for each in numbers or new)
        else:
            say(f"Acknowledged {counted(len(new), 'alert')}." if new else "No alarm was left.")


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
    new: New = False,
    correct: Correct = False,
    json: opt.Json = False,
) -> None:
    """Record the fault that was found; the alert's evidence becomes a case."""
    with opt.open_base(base_path) as base:
        solution = {"severity": severity, "repair": repair, "outcome": outcome}
        check_diagnoses(base, [diagnosis], new)
        revision = _revision(base, number, correct)
        case = confirm_alert(base, number, diagnosis, revision=revision, **solution)
        if json:
            emit(case_summary(case))
        else:
            say(f"Alert {number} is case {case.id}: {diagnoses_of(case)}.")
        base.refresh()


@alerts.command("dismiss")
def dismiss_one(
    base_path: opt.BasePath, number: Number, correct: Correct = False, json: opt.Json = False
) -> None:
    """Record that nothing was wrong; the next such event stays quiet."""
    with opt.open_base(base_path) as base:
        case = dismiss_alert(base, number, _revision(base, number, correct))
        if json:
            emit(alert_summary(stored_alert(base, number)))
        elif case:
            what = gist(stored_alert(base, number).finding)
            say(f"Alert {number} is case {case.id}: {case.diagnosis}. It was: {what}.")
            say("Events like that case's window now stay quiet. One that goes further does not.")
        else:
            say(f"Alert {number} is acknowledged. It has no evidence to make a case of.")
        base.refresh()


@alerts.command("streams")
def list_streams(base_path: opt.BasePath, json: opt.Json = False) -> None:
    """List the streams and whether each is watched, worst first."""
    with opt.open_base(base_path) as base:
        found = overview_of(base).streams
    if json:
        emit_each(found)
    elif not found:
        say("No monitor has run on this base.")
    else:
        rows = [
            [
                each.state,
                each.machine,
                each.name,
                each.unacknowledged,
                each.open_alerts,
                each.trouble,
            ]
            for each in found
        ]
        say_table(["State", "Machine", "Stream", "Unacknowledged", "Open", "Trouble"], rows)


@alerts.command("retire")
def retire_streams(
    base_path: opt.BasePath,
    names: Annotated[
        list[str], typer.Argument(metavar="STREAM...", help="Or a monitor, for all its streams.")
    ],
    json: opt.Json = False,
) -> None:
    """Say that stopped streams need no watching any more; their open alerts end."""
    with opt.open_base(base_path) as base:
        retired = {each.name for each in retire(base, names)}
        if json:
            emit_each(each for each in overview_of(base).streams if each.name in retired)
        else:
            say(f"Retired {counted(len(retired), 'stream')}.")


def _revision(base: Base, number: int, correct: bool) -> int:
    case_id = stored_alert(base, number).case_id
    return base.case(case_id).revision if case_id and correct else UNSEEN
