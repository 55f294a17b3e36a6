"""Bringing cases in, and taking them out."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Response

from casebase.export import Format
from cbr.engine import storing
from cbr.engine.first_steps import Step, steps_left
from cbr.web import downloads
from cbr.web.access import Maintainer, Viewer
from cbr.web.api import shapes
from cbr.web.given import Submitted
from cbr.web.importing import Preview
from cbr.web.site import TheSite
from cbr.web.table_forms import draft_of

router = APIRouter(tags=["Import and export"])
Guess = Annotated[bool, Query(description="Follow the guesses, as the page does.")]


@router.post("/import/preview", openapi_extra=shapes.CASE_TABLE)
def preview_import(base: Maintainer, form: Submitted, guess: Guess = False) -> Preview:
    """How a table would be read. Changes nothing."""
    return replace(draft_of(form), follows_guesses=guess).preview(base)


@router.post("/import", openapi_extra=shapes.CASE_TABLE)
def import_table(
    site: TheSite, base: Maintainer, form: Submitted, guess: Guess = False
) -> storing.ImportReport:
    """Add a case for each row: all rows or none. Replies when it is done.

    The table may be a zip file that also holds the files, as an export does.
    """
    draft = replace(draft_of(form), follows_guesses=guess)
    return site.workers.start(site.workers.imports, base, draft.run).future.result()


@router.get("/start")
def read_steps_left(base: Viewer) -> list[Step]:
    """Which the base lacks: imported or other real cases, registered machines, simulated cases."""
    return steps_left(base)


@router.post("/starter")
def add_starter(site: TheSite, base: Maintainer) -> dict[str, int]:
    """Add the simulated textbook faults that the base lacks."""
    return {"added": site.starter.add(base).future.result()}


@router.get("/export", response_class=Response, responses=shapes.media(downloads.ZIP))
def export(base: Maintainer, format: Format = "csv") -> Response:
    """The cases with their files, the register and the settings, as a zip that imports again."""
    return downloads.export_of(base, format)


@router.get("/backup", response_class=Response, responses=shapes.media(downloads.SQLITE))
def backup(base: Maintainer) -> Response:
    """A copy of the whole base as of one moment. Accounts are no part of it."""
    return downloads.backup_of(base)
