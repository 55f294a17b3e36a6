"""Renaming, merging and removing machines and points. Each first shows what it would do."""

from fastapi import APIRouter, Request, Response

from casebase.errors import InputError
from cbr.engine import machine_removal
from cbr.engine.machine_renaming import forget_name, known_point, move, points_of
from cbr.engine.machines import known_machine, known_machines
from cbr.web.access import Maintainer
from cbr.web.given import Submitted, text_of
from cbr.web.rendering import go, link, render

router = APIRouter()


@router.get("/rename")
def rename_form(
    request: Request, base: Maintainer, machine: str, point: str | None = None, into: str = ""
) -> Response:
    """A name that is in use leads to a merge."""
    known = known_machine(base, machine)
    point = known_point(base, known, point) if point else None
    name, planned, problem = point or known.machine.name, None, None
    if into:
        try:
            planned = move(base, machine, point, into, merge=None, preview=True)
        except InputError as error:
            problem = str(error)
    others = (
        points_of(base, known) if point else [e.machine.name for e in known_machines(base).values()]
    )
    return render(
        request,
        "machine_rename.html",
        400 if problem else 200,
        machine=known.machine.name,
        point=point,
        into=into,
        move=planned,
        problem=problem,
        others=[each for each in others if each != name],
    )


@router.post("/rename")
def rename(
    request: Request,
    base: Maintainer,
    form: Submitted,
    machine: str,
    into: str,
    point: str | None = None,
    merge: bool = False,
) -> Response:
    done = move(base, machine, point, into, merge=merge, own_facts=text_of(form, "facts") == "own")
    name = done.machine if point else done.into
    return go(request, link("/machines/show", machine=name, done="merged" if merge else "saved"))


@router.post("/forget")
def forget(request: Request, base: Maintainer, machine: str, point: str | None = None) -> Response:
    name = known_machine(base, machine).machine.name
    forget_name(base, machine, point)
    return go(request, link("/machines/show", machine=name, done="saved"))


@router.get("/remove")
def remove_form(
    request: Request, base: Maintainer, machine: str, point: str | None = None
) -> Response:
    removal = machine_removal.removal_of(base, machine, point)
    known = known_machine(base, machine)
    return render(request, "machine_remove.html", removal=removal, known=known)


@router.post("/remove")
def remove(
    request: Request, base: Maintainer, form: Submitted, machine: str, point: str | None = None
) -> Response:
    if point is None:
        machine_removal.remove_machines(base, [machine], text_of(form, "facts") == "keep")
    else:
        machine_removal.remove_point(base, machine, point)
    return go(request, link("/maintain/history", done="removed"))


@router.post("/restore")
def restore(request: Request, base: Maintainer, machine: str) -> Response:
    name = machine_removal.restore_machine(base, machine)
    return go(request, link("/machines/show", machine=name, done="saved"))
