"""The machine register."""

from typing import Annotated

from fastapi import APIRouter, Query

from cbr.engine import machines
from cbr.engine.registering import Registered, import_machines, remove_machines
from cbr.web.access import Maintainer, Viewer
from cbr.web.api import shapes
from cbr.web.given import Given, Submitted
from cbr.web.table_forms import machine_table_of

# A machine's name may hold a slash, so it is a parameter and not part of the path.
router = APIRouter(tags=["Machines"])


@router.get("/machines")
def list_machines(base: Viewer) -> list[machines.Known]:
    """Every machine that is registered, or that a case names."""
    return list(machines.known_machines(base).values())


@router.post("/machines", openapi_extra=shapes.MACHINE)
def save_machine(
    base: Maintainer,
    fields: Given,
    revision: Annotated[str | None, Query(description="Needed to change a machine.")] = None,
) -> machines.Known:
    """Register or change a machine, or one of its points."""
    return machines.known_machine(base, machines.save_machine(base, fields, revision))


@router.delete("/machines", status_code=204)
def remove_machine(base: Maintainer, machine: str) -> None:
    """Take a machine out of the register. Its cases stay."""
    remove_machines(base, [machine])


@router.post("/machines/import", openapi_extra=shapes.MACHINE_TABLE)
def import_machine_table(base: Maintainer, form: Submitted) -> Registered:
    """Add or update machines from a table."""
    return import_machines(base, machine_table_of(form))
