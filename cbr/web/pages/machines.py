"""The machine register: its list, its form and its imports."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from casebase.errors import InputError
from casebase.model import name_key
from casebase.names import BEARING_ORDERS, GEOMETRY
from cbr.engine import machine_editing, machines
from cbr.engine.base import Base
from cbr.engine.bearings import import_bearings
from cbr.engine.machine_editing import UNREGISTERED, Clash, FactsClashError
from cbr.engine.machine_entry import catalogue_of, part_orders
from cbr.engine.machine_renaming import known_point
from cbr.engine.registering import import_machines
from cbr.plant.editing import overriding, shown
from cbr.plant.machine_table import COLUMNS
from cbr.plant.zones import limits_at
from cbr.web.access import Maintainer, Viewer
from cbr.web.browsing import PER_PAGE, PageNumber, Search
from cbr.web.given import Given, Submitted
from cbr.web.machine_forms import GROUPS, bearing_table_of, facts_of, machine_table_of
from cbr.web.pages import machine_names
from cbr.web.rendering import go, link, render

router = APIRouter(prefix="/machines")
router.include_router(machine_names.router)


@router.get("")
def list_machines(
    request: Request,
    base: Viewer,
    search: Search = "",
    page: PageNumber = 1,
    importing: Annotated[bool, Query(alias="import")] = False,
) -> Response:
    former = base.register().names.former
    meant = {name_key(new) for old, new in former.items() if name_key(search) in name_key(old)}
    found = [
        known
        for key, known in machines.known_machines(base).items()
        if key in meant or name_key(search) in f"{key} {name_key(known.machine.machine_type)}"
    ]
    return render(
        request,
        "machines.html",
        machines=found[(page - 1) * PER_PAGE : page * PER_PAGE],
        search=search,
        page=page,
        pages=-(-len(found) // PER_PAGE),
        importing=importing or not (found or search),
        parts=len(catalogue_of(base).rows),
        machine_columns=COLUMNS,
        bearing_columns=("part", "maker", *BEARING_ORDERS, *GEOMETRY),
    )


@router.get("/edit")
def edit_form(
    request: Request, base: Maintainer, machine: str | None = None, point: str | None = None
) -> Response:
    """A `point` that is empty stands for a new one."""
    return _form(request, base, machine, point)


@router.post("/edit")
def save_machine(
    request: Request,
    base: Maintainer,
    fields: Given,
    form: Submitted,
    revision: str | None = None,
    adding: bool = False,
) -> Response:
    try:
        saved = machine_editing.save_machine(
            base, facts_of(fields, form), revision, adding=adding, everywhere="_everywhere" in form
        )
    except FactsClashError as error:
        return _form(request, base, error.machine, error.point, error.edits, error.clashes)
    if saved.changed and not saved.notes:
        return go(request, link("/machines/show", machine=saved.machine, done="saved"))
    return _form(request, base, saved.machine, saved.point, saved=saved)


@router.get("/bearing")
def show_bearing(request: Request, base: Viewer, part: str = "") -> Response:
    """The form shows the part of this page that gives the orders, while a number is typed."""
    catalogue = catalogue_of(base)
    orders = part_orders(catalogue, part) if part.strip() else None
    return render(
        request, "machine_bearing.html", part=part, orders=orders, parts=len(catalogue.rows)
    )


@router.post("/import")
def import_table(request: Request, base: Maintainer, form: Submitted) -> Response:
    table = machine_table_of(form)
    done = import_machines(base, table)
    return render(request, "machines_imported.html", kind="Machines", registered=done, table=table)


@router.post("/bearings/import")
def import_catalogue(request: Request, base: Maintainer, form: Submitted) -> Response:
    table = bearing_table_of(form)
    done = import_bearings(base, table)
    return render(request, "machines_imported.html", kind="Bearings", registered=done, table=table)


def _form(
    request: Request,
    base: Base,
    machine: str | None,
    point: str | None,
    typed: Mapping[str, Any] | None = None,
    clashes: Sequence[Clash] = (),
    saved: machine_editing.Saved | None = None,
) -> Response:
    known = machines.known_machine(base, machine) if machine else None
    if not known and point is not None:
        raise InputError("A point belongs to a machine. Add it from that machine's page.")
    own = known.machine if known else None
    point = known_point(base, known, point) if known and point else point
    facts = (shown(own, point) if own else {}) | dict(typed or {})
    whole = shown(own, None) if own and point is not None else {}
    usual = {fact for group in GROUPS.values() for fact in group} | {"machine_type"}
    return render(
        request,
        "machine_edit.html",
        409 if clashes else 200,
        known=known,
        revision=known and (known.revision or UNREGISTERED),
        point=point,
        facts=facts,
        groups=GROUPS,
        further=[fact for fact in facts if fact not in usual],
        inherited={k: v for k, v in whole.items() if own and k in own.facts},
        overriding={
            fact: at
            for fact in {*usual, *facts}
            if own and point is None and (at := overriding(own, fact))
        },
        limits=limits_at(own, point or None),
        orders=part_orders(catalogue_of(base), part) if (part := facts.get("bearing")) else None,
        clashes={each.fact: each for each in clashes},
        saved=saved,
    )
