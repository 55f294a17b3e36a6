"""The machine register, the names of machines and points, and the bearing catalogue."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query

from casebase.bearing.catalogue import Part
from cbr.engine import machine_editing, machine_removal, machines
from cbr.engine.bearings import import_bearings
from cbr.engine.machine_entry import PartOrders, RegisterEntry, catalogue_of, entry_of, part_orders
from cbr.engine.machine_removal import Removal
from cbr.engine.machine_renaming import Move, forget_name, move
from cbr.engine.registering import Registered, import_machines
from cbr.web.access import Maintainer, Viewer
from cbr.web.api import shapes
from cbr.web.given import Given, Submitted
from cbr.web.machine_forms import bearing_table_of, machine_table_of

# A machine's name may hold a slash, so it is a parameter and not part of the path.
router = APIRouter(tags=["Machines"])

Point = Annotated[str | None, Query(description="This point of it, and not the machine itself.")]
Preview = Annotated[bool, Query(description="Change nothing, and tell what would move.")]


@dataclass(frozen=True, kw_only=True)
class SavedMachine(machines.Known):
    """`notes` tell what else the edit took away, and at which points it does not hold."""

    changed: bool
    notes: list[str]


@router.get("/machines")
def list_machines(base: Viewer) -> list[machines.Known]:
    """Every machine that is registered, or that a case, reading, kept query or alert names."""
    return list(machines.known_machines(base).values())


@router.get("/machines/register")
def read_entry(base: Viewer, machine: str) -> RegisterEntry:
    """What holds at each point of a machine and where it comes from, and its former names."""
    return entry_of(base, machines.known_machine(base, machine))


@router.post("/machines", openapi_extra=shapes.MACHINE)
def save_machine(
    base: Maintainer,
    fields: Given,
    revision: Annotated[str | None, Query(description="Needed to change a machine.")] = None,
    adding: Annotated[bool, Query(description="Refuse a point that is there already.")] = False,
    everywhere: Annotated[bool, Query(description="Also where a point has its own.")] = False,
) -> SavedMachine:
    """Register or change a machine, or one of its points.

    What others changed since `revision` stays. If they changed the same fact, nothing is saved.
    """
    saved = machine_editing.save_machine(
        base, fields, revision, adding=adding, everywhere=everywhere
    )
    known = machines.known_machine(base, saved.machine)
    return SavedMachine(**vars(known), changed=saved.changed, notes=saved.notes)


@router.post("/machines/rename")
def rename_machine(
    base: Maintainer, machine: str, into: str, point: Point = None, preview: Preview = False
) -> Move:
    """Give a machine or point a name that is not in use. Its history follows."""
    return move(base, machine, point, into, merge=False, preview=preview)


@router.post("/machines/merge")
def merge_machines(
    base: Maintainer,
    machine: str,
    into: str,
    point: Point = None,
    preview: Preview = False,
    own_facts: Annotated[bool, Query(description="Its facts win over those of `into`.")] = False,
) -> Move:
    """Merge a machine into another, or a point into another of its machine."""
    return move(base, machine, point, into, merge=True, own_facts=own_facts, preview=preview)


@router.delete("/machines/former-names", status_code=204)
def forget_former_name(base: Maintainer, machine: str, point: Point = None) -> None:
    """Free the former name of a machine or point, so that it can name another."""
    forget_name(base, machine, point)


@router.get("/machines/removal")
def preview_removal(base: Viewer, machine: str, point: Point = None) -> Removal:
    """The history that would stay if a machine or point were removed."""
    return machine_removal.removal_of(base, machine, point)


@router.delete("/machines", status_code=204)
def remove_machine(
    base: Maintainer,
    machine: str,
    point: Point = None,
    keep_facts: Annotated[bool, Query(description="Only leave the plant overview.")] = False,
) -> None:
    """Take a machine out of the register and the plant overview. Its cases stay."""
    if point is None:
        machine_removal.remove_machines(base, [machine], keep_facts)
    else:
        machine_removal.remove_point(base, machine, point)


@router.post("/machines/restore")
def restore_machine(base: Maintainer, machine: str) -> machines.Known:
    """Put a removed machine back in the plant overview."""
    return machines.known_machine(base, machine_removal.restore_machine(base, machine))


@router.post("/machines/import", openapi_extra=shapes.MACHINE_TABLE)
def import_machine_table(base: Maintainer, form: Submitted) -> Registered:
    """Add or update machines from a table."""
    return import_machines(base, machine_table_of(form))


@router.get("/bearings")
def list_bearings(base: Viewer) -> list[Part]:
    """The plant's own catalogue."""
    return catalogue_of(base).parts()


@router.get("/bearings/orders")
def read_bearing(base: Viewer, part: Annotated[str, Query(max_length=200)]) -> PartOrders:
    """The orders that a part number gives: from the catalogue, as published, or estimated."""
    return part_orders(catalogue_of(base), part)


@router.post("/bearings/import", openapi_extra=shapes.MACHINE_TABLE)
def import_bearing_table(base: Maintainer, form: Submitted) -> Registered:
    """Add or update the catalogue from a table with a row for each part number."""
    return import_bearings(base, bearing_table_of(form))
