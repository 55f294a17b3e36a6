"""`cbr machines`."""

from pathlib import Path
from typing import Annotated

import typer

from casebase.tables import TableOptions
from cbr import wording
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.groups import grouped
from cbr.cli.output import emit, emit_each, note, say, say_table
from cbr.engine.registering import import_machines, remove_machines, set_healthy
from cbr.plant.machine_table import MachineTable
from cbr.plant.register import Machine

machines = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(machines, name="machines", help="Keep the facts that --machine fills in.")


@machines.command("import")
@grouped
def import_table(
    base_path: opt.BasePath,
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A row per machine or point.")],
    mappings: opt.Mappings = None,
    *,
    reading: Annotated[TableOptions, opt.table_options("date_order")],
    json: opt.Json = False,
) -> None:
    """Add or update machines: type, points, speed, bearings, gears, vanes, belts and limits."""
    with opt.open_base(base_path) as base:
        rows = MachineTable(base.attach(str(table)), opt.pairs("--map", mappings), reading)
        done = import_machines(base, rows)
        if json:
            emit({**vars(done), "hints": rows.hints})
        else:
            say(
                f"Machines: {done.added} added, {done.updated} updated, {done.unchanged} unchanged."
            )
        for hint in rows.hints:
            note(f"Note: {hint}")
        base.refresh()


@machines.command("list")
def list_machines(base_path: opt.BasePath, json: opt.Json = False) -> None:
    """Show each machine's type, points, speed and limits."""
    with opt.open_base(base_path) as base:
        found = list(base.register().machines.values())
    if json:
        emit_each(map(_summary, found))
    elif found:
        say_table(
            ["Machine", "Type", "Points", "rpm", "Alarm mm/s", "Trip mm/s"],
            [
                [each.name, each.machine_type, ", ".join(each.points)]
                + [_values(each, fact) for fact in ("rpm", "alarm", "trip")]
                for each in found
            ],
        )
    else:
        say("The register is empty. `cbr machines import` fills it from a table.")


@machines.command("show")
def show_machine(
    base_path: opt.BasePath,
    name: Annotated[str, typer.Argument(metavar="MACHINE")],
    json: opt.Json = False,
) -> None:
    """Show what is filled in at each point of a machine."""
    with opt.open_base(base_path) as base:
        machine = base.register().require(name)
    if json:
        emit(_summary(machine))
        return
    say(", ".join(filter(None, [machine.name, machine.machine_type])))
    columns = {point: _facts_at(machine, point) for point in machine.points}
    if len(columns) != 1:
        columns["(no point given)" if columns else ""] = _facts_at(machine, None)
    rows = [
        [fact.removeprefix("meta:"), *(wording.number(c.get(fact, "")) for c in columns.values())]
        for fact in dict.fromkeys(fact for column in columns.values() for fact in column)
    ]
    say_table(["", *columns], rows, indent=2)


@machines.command("remove")
def remove_machine(
    base_path: opt.BasePath,
    names: Annotated[list[str], typer.Argument(metavar="MACHINE...")],
    json: opt.Json = False,
) -> None:
    """Take machines out of the register. Their cases stay."""
    with opt.open_base(base_path) as base:
        removed = remove_machines(base, names)
    if json:
        emit({"removed": removed})
    else:
        say(f"Removed {', '.join(removed)} from the register. `cbr undo` takes that back.")


@machines.command("healthy")
def healthy_diagnoses(
    base_path: opt.BasePath,
    diagnoses: Annotated[list[str] | None, typer.Argument(metavar="[DIAGNOSIS]...")] = None,
    json: opt.Json = False,
) -> None:
    """Show or set the diagnoses that mean a machine is healthy."""
    with opt.open_base(base_path) as base:
        if diagnoses:
            set_healthy(base, diagnoses)
        names = base.register().healthy.names
    if json:
        emit({"healthy": names})
    else:
        say(f"These diagnoses mean healthy: {', '.join(names)}.")


def _facts_at(machine: Machine, point: str | None) -> dict[str, object]:
    given = {**machine.facts, **machine.points.get(point or "", {})}
    return {**machine.at(point), **{k: v for k, v in given.items() if isinstance(v, str)}}


def _summary(machine: Machine) -> dict[str, object]:
    return {
        "machine": machine.name,
        "machine_type": machine.machine_type,
        **_facts_at(machine, None),
        "points": {point: _facts_at(machine, point) for point in machine.points},
    }


def _values(machine: Machine, fact: str) -> str:
    found = (machine.at(point).get(fact) for point in (None, *machine.points))
    return ", ".join(wording.number(value) for value in dict.fromkeys(found) if value)
