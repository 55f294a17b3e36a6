"""`cbr machines rename`, `merge` and `remove`, and the same for points."""

from dataclasses import asdict
from typing import Annotated

import typer

from casebase.cells.text import cell_text
from cbr.cli import options as opt
from cbr.cli.machines import machines
from cbr.cli.output import emit, say, say_table
from cbr.engine import machine_removal
from cbr.engine.base import Base
from cbr.engine.machine_renaming import Move, forget_name, move

Machine = Annotated[str, typer.Argument(metavar="MACHINE")]
Point = Annotated[str, typer.Argument(metavar="POINT")]
NewName = Annotated[str, typer.Argument(metavar="NEW_NAME")]
Into = Annotated[str, typer.Argument(metavar="INTO", help="The one that stays.")]
Apply = Annotated[bool, typer.Option("--apply", help="Merge, and not only show what would move.")]
OwnFacts = Annotated[
    bool,
    typer.Option("--own-facts", help="Where facts disagree, keep the first one's, not INTO's."),
]
_UNDO = "`cbr undo` takes that back."


@machines.command("rename")
def rename_machine(
    base_path: opt.BasePath, machine: Machine, name: NewName, json: opt.Json = False
) -> None:
    """Give a machine another name. Its history follows, and the old name still finds it."""
    with opt.open_base(base_path) as base:
        _report(base, move(base, machine, None, name), json)


@machines.command("merge")
def merge_machines(
    base_path: opt.BasePath,
    machine: Machine,
    into: Into,
    apply: Apply = False,
    own_facts: OwnFacts = False,
    json: opt.Json = False,
) -> None:
    """Make one machine of two, with the history and facts of both."""
    with opt.open_base(base_path) as base:
        plan = move(base, machine, None, into, merge=True, own_facts=own_facts, preview=not apply)
        _report(base, plan, json, apply, own_facts)


@machines.command("remove")
def remove_machines(
    base_path: opt.BasePath,
    names: Annotated[list[str], typer.Argument(metavar="MACHINE...")],
    keep_facts: Annotated[
        bool,
        typer.Option("--keep-facts", help="Keep reading their cases with the registered facts."),
    ] = False,
    json: opt.Json = False,
) -> None:
    """Take machines out of the register and the plant overview. Their cases stay."""
    with opt.open_base(base_path) as base:
        removed = machine_removal.remove_machines(base, names, keep_facts)
    if json:
        emit({"removed": [each.machine for each in removed]})
        return
    for each in removed:
        unregistered = each.registered and not keep_facts
        where = "register and the plant overview" if unregistered else "plant overview"
        say(f"Removed {each.machine} from the {where}.")
        if each.history:
            how = ", without its registered speed and bearings" if unregistered else ""
            say(f"Its history stays and is still used{how}: {each.history}.")
    say(_UNDO)


@machines.command("restore")
def restore_machine(base_path: opt.BasePath, machine: Machine, json: opt.Json = False) -> None:
    """Put a removed machine back in the plant overview."""
    with opt.open_base(base_path) as base:
        name = machine_removal.restore_machine(base, machine)
    if json:
        emit({"restored": name})
    else:
        say(f"{name} is back in the plant overview.")


@machines.command("rename-point")
def rename_point(
    base_path: opt.BasePath, machine: Machine, point: Point, name: NewName, json: opt.Json = False
) -> None:
    """Give a point another name. What was measured there follows."""
    with opt.open_base(base_path) as base:
        _report(base, move(base, machine, point, name), json)


@machines.command("merge-points")
def merge_points(
    base_path: opt.BasePath,
    machine: Machine,
    point: Point,
    into: Into,
    apply: Apply = False,
    own_facts: OwnFacts = False,
    json: opt.Json = False,
) -> None:
    """Make one point of two, with the history and facts of both."""
    with opt.open_base(base_path) as base:
        plan = move(base, machine, point, into, merge=True, own_facts=own_facts, preview=not apply)
        _report(base, plan, json, apply, own_facts)


@machines.command("remove-point")
def remove_point(
    base_path: opt.BasePath, machine: Machine, point: Point, json: opt.Json = False
) -> None:
    """Take a point out of the register. What was measured there stays."""
    with opt.open_base(base_path) as base:
        removal = machine_removal.remove_point(base, machine, point)
    if json:
        emit(asdict(removal))
        return
    say(f"Removed point {removal.point} of {removal.machine} from the register. {_UNDO}")
    if removal.history:
        say(f"Its history stays, and is read without the point's own facts: {removal.history}.")


@machines.command("forget")
def forget(
    base_path: opt.BasePath,
    machine: Machine,
    point: Annotated[str | None, typer.Argument(metavar="[POINT]")] = None,
    json: opt.Json = False,
) -> None:
    """Free a machine's former name, or a point's, so that it can name another."""
    with opt.open_base(base_path) as base:
        forget_name(base, machine, point)
    if json:
        emit({"forgotten": point or machine})
    else:
        say(f"{point or machine} is free for another {'point' if point else 'machine'}. {_UNDO}")


def _report(
    base: Base, plan: Move, json: bool, applied: bool = True, own_facts: bool = False
) -> None:
    if json:
        emit(asdict(plan) | {"applied": applied})
    else:
        done = plan.summary[0].upper() + plan.summary[1:]
        say(f"{done}." if applied else f"{plan.name} would be merged into {plan.into}.")
        say(f"{'Moved' if applied else 'To move'}: {plan.history}.")
        if plan.disagreements:
            say(f"Where facts disagree, those of {plan.name if own_facts else plan.into} hold:")
            rows = [
                [each.point, each.fact, cell_text(each.own), cell_text(each.other)]
                for each in plan.disagreements
            ]
            say_table(["Point", "Fact", plan.name, plan.into], rows, indent=2)
        if plan.taken_from:
            say(f"{plan.into} was a former name of {plan.taken_from}, and no longer stands for it.")
        say(
            f"Tables and routes that say {plan.name} now mean {plan.into}. {_UNDO}"
            if applied
            else "Nothing was changed. Give --apply to merge."
        )
    if applied:
        base.refresh()
