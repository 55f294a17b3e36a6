"""The list of cases, one case, and adding or correcting it."""

from secrets import token_hex
from typing import Annotated, get_args

from fastapi import APIRouter, Form, Query, Request, Response
from starlette.datastructures import FormData, UploadFile

from casebase.cells.text import tidy
from casebase.errors import InputError
from casebase.model import Case
from casebase.names import Names, is_numeric
from casebase.where import parse_where
from cbr.engine import editing, storing
from cbr.engine.base import Base
from cbr.engine.differences import differences_of
from cbr.engine.editing import Choice, ClashError
from cbr.engine.files import problems_with_files
from cbr.engine.investigations import investigation_of_case
from cbr.engine.listing import after_repair_in_brief
from cbr.engine.new_names import check_diagnoses
from cbr.engine.resending import add_once
from cbr.engine.suggestions import evidence_offered, solutions_offered
from cbr.web import browsing
from cbr.web.access import Maintainer, Technician, Viewer
from cbr.web.browsing import Filters, PageNumber, Revision, Search, States
from cbr.web.case_form import CaseForm, prefixed, typing_of
from cbr.web.case_view import fact_groups, inspection_table
from cbr.web.given import NAME, NEW, VALUE, Given, Submitted, text_of, texts_of
from cbr.web.rendering import go, is_inline, link, render

router = APIRouter(prefix="/cases")


@router.get("")
def list_cases(
    request: Request,
    base: Viewer,
    where: Filters,
    search: Search = "",
    diagnosis: str = "",
    machine: str = "",
    since: str = "",
    until: str = "",
    no_cause: bool = False,
    state: States = "active",
    page: PageNumber = 1,
) -> Response:
    chosen = {"diagnosis": diagnosis, "machine": machine, "since": since, "until": until}
    chosen = {name: value.strip() for name, value in chosen.items()}
    written = {
        "diagnosis": "diagnosis=",
        "machine": "machine=",
        "since": "date>=",
        "until": "date<=",
    }
    filters = [written[name] + value for name, value in chosen.items() if value]
    found, problem = editing.Listed(0, []), None
    try:
        parsed = parse_where([*where, *filters, *["diagnosis="] * no_cause])
        found = browsing.page_of_cases(base, state, parsed, search, page)
    except InputError as error:  # shown beside the filter, so that it can be mended there
        problem = str(error)
    chosen_too = {"state": state, "where": list(filter(None, where)), "no_cause": no_cause}
    diagnoses = list(base.diagnoses())
    is_stored = (
        diagnoses or state == "removed" or browsing.page_of_cases(base, "all", {}, "", 1).total
    )
    return render(
        request,
        "cases.html",
        400 if problem else 200,
        found=found,
        problem=problem,
        asked={"search": search, **chosen, **chosen_too},
        page=page,
        pages=-(-found.total // browsing.PER_PAGE),
        diagnoses=diagnoses,
        spent=after_repair_in_brief,
        is_empty=not is_stored,
        removed=not is_stored and browsing.page_of_cases(base, "removed", {}, "", 1).total,
    )


@router.get("/new")
def add_form(request: Request, base: Technician) -> Response:
    return render(
        request,
        "case_new.html",
        offered=evidence_offered(base),
        solutions=solutions_offered(base),
        form=CaseForm(),
        token=token_hex(16),
    )


@router.post("/new")
def add_case(request: Request, base: Technician, given: Given, form: Submitted) -> Response:
    fields = CaseForm().fields(given, form)
    check_diagnoses(base, editing.diagnoses_in(fields), NEW in form)
    sent = add_once(base, fields, text_of(form, "_token"))
    case = sent.stored.case
    told = {"unlike": sent.unlike, "renamed": not sent.again and _is_renamed(fields, case)}
    return go(request, link(f"/cases/{case.id}", done="again" if sent.again else "added", **told))


@router.get("/{case_id}")
def show_case(
    request: Request,
    base: Viewer,
    case_id: int,
    done: str = "",
    merged: bool = False,
    renamed: bool = False,
    respelt: Annotated[int, Query(ge=0)] = 0,
    unlike: int | None = None,
) -> Response:
    """Just after a change, with what came of it and what is amiss with the case's files."""
    case = editing.stored_case(base, case_id)
    is_stored = case.state != "removed"
    return render(
        request,
        "case.html",
        case=case,
        facts=fact_groups(case),
        rows=inspection_table(case.evidence, f"/api/cases/{case_id}"),
        history=[(entry, differences_of(entry)) for entry in base.history(case_id)],
        investigation=investigation_of_case(base, case_id) if is_stored else None,
        result={
            "done": done,
            "merged": merged,
            "renamed": renamed,
            "respelt": respelt,
            "unlike": unlike,
        },
        warnings=problems_with_files(case.evidence)
        or (base.query(case.evidence).warnings if done and is_stored else ()),
    )


@router.get("/{case_id}/edit")
def edit_form(request: Request, base: Technician, case_id: int) -> Response:
    return _edit_page(request, base, base.case(case_id), FormData())


@router.post("/{case_id}/edit")
def edit_case(
    request: Request,
    base: Technician,
    case_id: int,
    revision: Revision,
    given: Given,
    form: Submitted,
) -> Response:
    read = editing.case_as_read(base, case_id, revision)
    try:
        fields = CaseForm(read).fields(given, form)
        check_diagnoses(base, editing.diagnoses_in(fields), NEW in form)
        edited = storing.edit_case(base, case_id, fields, revision, _choices(form), exact=True)
    except ClashError as clash:
        return _edit_page(request, base, read, form, clash)
    except InputError as error:
        if is_inline(request):
            raise
        return _edit_page(request, base, read, form, error)
    done = "saved" if edited.changed else "unchanged"
    told = {"merged": edited.merged, "respelt": edited.respelt}
    told["renamed"] = edited.changed and not edited.merged and _is_renamed(fields, edited.case)
    return go(request, link(f"/cases/{case_id}", done=done, **told))


@router.post("/{case_id}/remove")
def remove_case(request: Request, base: Maintainer, case_id: int, revision: Revision) -> Response:
    editing.remove_case(base, case_id, revision)
    return go(request, link("/maintain/history", done="removed"))


@router.post("/{case_id}/restore")
def restore_case(request: Request, base: Maintainer, case_id: int) -> Response:
    editing.restore_cases(base, [case_id])
    return go(request, link(f"/cases/{case_id}", done="restored"))


@router.get("/{case_id}/purge")
def purge_form(request: Request, base: Maintainer, case_id: int) -> Response:
    return render(request, "case_purge.html", case=editing.stored_case(base, case_id))


@router.post("/{case_id}/purge")
def purge_case(
    request: Request,
    base: Maintainer,
    case_id: int,
    revision: Revision,
    yes: Annotated[bool, Form()] = False,
) -> Response:
    if not yes:
        raise InputError("A purge cannot be undone. Tick the box to go ahead.")
    erased = editing.purge_case(base, case_id, revision)
    return go(request, link("/maintain/history", done="purged", model=erased.model))


def _is_renamed(fields: dict[str, object], case: Case) -> bool:
    typed = set(map(tidy, editing.diagnoses_in(fields)))
    return bool(typed - {"", *(each.diagnosis for each in case.findings)})


def _choices(form: FormData) -> editing.Choices:
    """They hold only for the revision whose values the editor was shown."""
    seen, options = text_of(form, "_seen") or "", {each: each for each in get_args(Choice)}
    chosen = {name: options[it] for name, it in prefixed(form, "_keep:").items() if it in options}
    return editing.Choices(int(seen) if seen.isdecimal() and len(seen) < 20 else 0, chosen)


def _edit_page(
    request: Request, base: Base, read: Case, sent: FormData, refusal: InputError | None = None
) -> Response:
    """The case as it was read, with what was `sent` typed over it."""
    form, names = CaseForm(read), Names(base.measurement_types())
    clash = refusal if isinstance(refusal, ClashError) else None

    def is_number(name: str) -> bool:
        slot = names.slot(name)
        return slot.type == "number" or (slot.role == "field" and is_numeric(slot.name))

    return render(
        request,
        "case_edit.html",
        409 if clash else 400 if refusal else 200,
        case=read,
        form=form,
        values=form.values | typing_of(sent),
        further=[
            pair
            for pair in zip(texts_of(sent, NAME), texts_of(sent, VALUE), strict=False)
            if any(pair)
        ],
        lost=[
            each.filename
            for _, each in sent.multi_items()
            if isinstance(each, UploadFile) and each.filename
        ],
        is_number=is_number,
        solutions=solutions_offered(base),
        clash=clash,
        authors=clash and editing.authors_since(base, read),
        problem=None if clash else refusal,
    )
