"""The machine register."""

from fastapi import APIRouter, Request, Response

from casebase.model import name_key
from cbr.engine import machines
from cbr.engine.registering import import_machines, remove_machines
from cbr.plant.facts import NUMBERS
from cbr.web.access import Maintainer, Viewer
from cbr.web.browsing import PER_PAGE, PageNumber, Search
from cbr.web.given import Given, Submitted
from cbr.web.rendering import go, link, render
from cbr.web.table_forms import machine_table_of

router = APIRouter(prefix="/machines")


@router.get("")
def list_machines(
    request: Request, base: Viewer, search: Search = "", page: PageNumber = 1
) -> Response:
    found = [
        known
        for key, known in machines.known_machines(base).items()
        if name_key(search) in f"{key} {name_key(known.machine.machine_type)}"
    ]
    return render(
        request,
        "machines.html",
        machines=found[(page - 1) * PER_PAGE : page * PER_PAGE],
        search=search,
        page=page,
        pages=-(-len(found) // PER_PAGE),
    )


@router.get("/edit")
def edit_form(
    request: Request, base: Maintainer, machine: str | None = None, point: str | None = None
) -> Response:
    """A `point` that is empty stands for a new one."""
    known = machines.known_machine(base, machine) if machine else None
    facts = {}
    if known:
        facts = dict(known.machine.facts if point is None else known.machine.points.get(point, {}))
    names = list(dict.fromkeys([*NUMBERS, *(n for n in facts if not n.startswith("meta:"))]))
    return render(request, "machine_edit.html", known=known, point=point, facts=facts, names=names)


@router.post("/edit")
def save_machine(
    request: Request,
    base: Maintainer,
    fields: Given,
    revision: str | None = None,
    adding: bool = False,
) -> Response:
    if adding:  # if the point is there after all, the empty boxes must not clear its facts
        fields = {name: value for name, value in fields.items() if value}
    name = machines.save_machine(base, fields, revision)
    return go(request, link("/machines/show", machine=name, done="saved"))


@router.post("/import")
def import_table(request: Request, base: Maintainer, form: Submitted) -> Response:
    table = machine_table_of(form)
    return render(
        request, "machines_imported.html", registered=import_machines(base, table), table=table
    )


@router.post("/remove")
def remove_machine(request: Request, base: Maintainer, machine: str) -> Response:
    remove_machines(base, [machine])
    return go(request, link("/maintain/history", done="removed"))
