"""Bringing cases in, and taking them out."""

from fastapi import APIRouter

from cbr.engine import storing
from cbr.web.access import Maintainer
from cbr.web.api import shapes
from cbr.web.given import Submitted
from cbr.web.importing import Preview
from cbr.web.site import TheSite
from cbr.web.table_forms import draft_of

router = APIRouter(tags=["Import and export"])


@router.post("/import/preview", openapi_extra=shapes.CASE_TABLE)
def preview_import(base: Maintainer, form: Submitted) -> Preview:
    """How a table would be read. Changes nothing."""
    return draft_of(form).preview(base)


@router.post("/import", openapi_extra=shapes.CASE_TABLE)
def import_table(site: TheSite, base: Maintainer, form: Submitted) -> storing.ImportReport:
    """Add a case for each row: all rows or none. Replies when it is done."""
    return site.workers.start(site.workers.imports, base, draft_of(form).run).future.result()
