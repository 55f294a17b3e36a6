"""The list of cases, one case, and adding or correcting it."""

from fastapi import APIRouter, Request, Response

from casebase.cells.text import tidy
from casebase.errors import InputError
from casebase.model import Case
from casebase.names import FILES, STATUS
from casebase.where import parse_where
from cbr.engine import editing, storing
from cbr.engine.listing import case_facts
from cbr.engine.suggestions import evidence_offered, solutions_offered
from cbr.web import browsing
from cbr.web.access import Maintainer, Technician, Viewer
from cbr.web.browsing import Filters, PageNumber, Revision, Search, States
from cbr.web.given import Given
from cbr.web.rendering import go, link, render

router = APIRouter(prefix="/cases")


@router.get("")
def list_cases(
    request: Request,
    base: Viewer,
    where: Filters,
    search: Search = "",
    diagnosis: str = "",
    machine: str = "",
    state: States = "active",
    page: PageNumber = 1,
) -> Response:
    chosen = {"diagnosis": diagnosis.strip(), "machine": machine.strip()}
    found, problem = editing.Listed(0, []), None
    try:
        filters = parse_where(where) | {name: value for name, value in chosen.items() if value}
        found = browsing.page_of_cases(base, state, filters, search, page)
    except InputError as error:  # shown beside the filter, so that it can be mended there
        problem = str(error)
    return render(
        request,
        "cases.html",
        400 if problem else 200,
        found=found,
        problem=problem,
        asked={"search": search, "state": state, "where": list(filter(None, where)), **chosen},
        page=page,
        pages=-(-found.total // browsing.PER_PAGE),
        diagnoses=(diagnoses := list(base.diagnoses())),
        is_empty=not (diagnoses or browsing.page_of_cases(base, "all", {}, "", 1).total),
    )


@router.get("/new")
def add_form(request: Request, base: Technician) -> Response:
    offered, solutions = evidence_offered(base), solutions_offered(base)
    return render(request, "case_new.html", offered=offered, solutions=solutions)


@router.post("/new")
def add_case(request: Request, base: Technician, fields: Given) -> Response:
    return go(request, link(f"/cases/{storing.add_fields(base, fields).case.id}", done="added"))


@router.get("/{case_id}")
def show_case(request: Request, base: Viewer, case_id: int, done: str = "") -> Response:
    """Just after a change, with what is amiss with its files."""
    case, history = editing.stored_case(base, case_id), base.history(case_id)
    return render(
        request,
        "case.html",
        case=case,
        facts=_editable(case),
        history=history,
        warnings=base.query(case.evidence).warnings if done else (),
    )


@router.get("/{case_id}/edit")
def edit_form(request: Request, base: Technician, case_id: int) -> Response:
    case, solutions = base.case(case_id), solutions_offered(base)
    return render(request, "case_edit.html", case=case, values=_editable(case), solutions=solutions)


@router.post("/{case_id}/edit")
def edit_case(
    request: Request, base: Technician, case_id: int, revision: Revision, fields: Given
) -> Response:
    shown = _editable(editing.unchanged_case(base, case_id, revision))
    changed = {
        name: value
        for name, value in fields.items()
        if not isinstance(value, str) or tidy(value) != shown.get(name, "")
    }
    base.edit(case_id, changed, revision)
    return go(request, link(f"/cases/{case_id}", done="saved"))


@router.post("/{case_id}/remove")
def remove_case(request: Request, base: Maintainer, case_id: int, revision: Revision) -> Response:
    editing.remove_case(base, case_id, revision)
    return go(request, link("/maintain/history", done="removed"))


def _editable(case: Case) -> dict[str, str]:
    return {name: value for name, value in case_facts(case) if name not in (*STATUS, *FILES)}
