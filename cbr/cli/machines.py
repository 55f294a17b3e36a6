"""`cbr machines`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from casebase.tables import TableOptions
from cbr import wording
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.groups import grouped
from cbr.cli.output import emit, emit_each, note, say, say_table
from cbr.engine.registering import import_machines, set_healthy
from cbr.plant.completion import orders_beside
from cbr.plant.machine_table import MachineTable
from cbr.plant.register import Machine, Register, side_of
from cbr.plant.zones import limits_at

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
    """Add or update machines: type, points, speed, bearings, parts, power and limits."""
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
    """Show each machine's type, points, speed, bearings and limits."""
    with opt.open_base(base_path) as base:
        register = base.register()
    found = list(register.machines.values())
    if json:
        emit_each(_summary(register, each) for each in found)
    elif found:
        titles = ["Machine", "Type", "Points", "rpm", "kW", "Bearings", "Alarm mm/s", "Trip mm/s"]
        say_table([*titles, "Limits"], map(_line, found))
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
        register = base.register()
    machine = register.require(name)
    if json:
        emit(_summary(register, machine))
        return
    say(", ".join(filter(None, [machine.name, machine.machine_type])))
    columns = {point: _facts_at(register, machine, point) for point in machine.points}
    if len(columns) != 1:
        columns["(no point given)" if columns else ""] = _facts_at(register, machine, None)
    sources: dict[str, None] = {}
    limited: dict[str, list[str]] = {}
    for point, column in columns.items():
        if source := column.pop("bearing_source", None):
            sources[f"Orders of {column['bearing']}: {source}."] = None
        limits = column.pop("limits")
        column |= {"alarm": limits.alarm, "trip": limits.trip}
        column["zones B, C, D from"] = ", ".join(map(wording.number, limits.boundaries))
        limited.setdefault(limits.source or "the register", []).append(point)
    rows = [
        [fact.removeprefix("meta:"), *(wording.number(c.get(fact, "")) for c in columns.values())]
        for fact in dict.fromkeys(fact for column in columns.values() for fact in column)
    ]
    say_table(["", *columns], rows, indent=2)
    for source in sources:
        say(source)
    for source, points in limited.items():
        where = f" at {', '.join(points)}" if len(limited) > 1 else ""
        say(f"Limits{where}, in mm/s: from {source}.")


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


def _facts_at(register: Register, machine: Machine, point: str | None) -> dict[str, Any]:
    given = {**machine.facts, **machine.points.get(point or "", {})}
    known, bearing = machine.at(point), machine.word_at(point, "bearing")
    words = {"side": side_of(machine, point), "foundation": machine.word_at(point, "foundation")}
    if bearing:
        part = register.catalogue.look_up(bearing)
        words |= {
            "bearing": bearing,
            "bearing_source": "registered" if "bpfo" in known else part.source,
        }
        known |= orders_beside(known, part.orders) | known
    return {
        **{fact: word for fact, word in words.items() if word},
        **known,
        **{fact: text for fact, text in given.items() if fact.startswith("meta:")},
        "limits": limits_at(machine, point),
    }


def _summary(register: Register, machine: Machine) -> dict[str, object]:
    return {
        "machine": machine.name,
        "machine_type": machine.machine_type,
        **_facts_at(register, machine, None),
        "points": {point: _facts_at(register, machine, point) for point in machine.points},
    }


def _line(machine: Machine) -> list[str | None]:
    points: list[str | None] = [*machine.points] or [None]
    limits = [limits_at(machine, point) for point in points]
    values: list[list[Any]] = [
        *([machine.at(p).get(fact) for p in (None, *points)] for fact in ("rpm", "power")),
        [machine.word_at(point, "bearing") for point in points],
        [each.alarm for each in limits],
        [each.trip for each in limits],
        [each.origin for each in limits],
    ]
    cells = [", ".join(wording.number(v) for v in dict.fromkeys(each) if v) for each in values]
    return [machine.name, machine.machine_type, ", ".join(machine.points), *cells]
