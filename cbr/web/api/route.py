"""Diagnosing an uploaded route, and its report."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.datastructures import FormData

from casebase.errors import InputError
from cbr.engine.base import Base
from cbr.web.access import Viewer, require
from cbr.web.api.shapes import media
from cbr.web.browsing import pairs
from cbr.web.given import Submitted, files_of, text_of, texts_of
from cbr.web.routes import Format, RouteReport, UploadedRoute, folder_of
from cbr.web.site import Site, TheSite
from cbr.web.table_forms import reading_of
from cbr.web.uploads import Uploads, attachment_of

router = APIRouter(prefix="/routes")

# What a form has boxes for. Any other field comes as `set`.
FOR_ALL_FILES = ("unit", "date", "rpm", "sample_rate", "machine", "quantity", "channel")
TYPES = {
    "html": "text/html",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_TEXT, _FILE = {"type": "string"}, {"type": "string", "format": "binary"}
_TEXTS = {"type": "array", "items": _TEXT}
_FORM = {
    "files": {"type": "array", "items": _FILE},
    "table": _FILE,
    **dict.fromkeys((*FOR_ALL_FILES, "encoding", "sheet"), _TEXT),
    "set": _TEXTS | {"description": "NAME=VALUE, for all files"},
    "map": _TEXTS | {"description": "COLUMN=FIELD"},
    "ignore": _TEXTS,
    "decimal": {"enum": [".", ","]},
    "date_order": {"enum": ["dmy", "mdy", "ymd"]},
}
_BODY = {
    "required": True,
    "description": "`files` whose names say what they are, or a query `table` with its `files`.",
    "content": {"multipart/form-data": {"schema": {"type": "object", "properties": _FORM}}},
}


def start_route(request: Request, site: Site, base: Base, form: FormData, keep: bool) -> str:
    """Gives the key under which it is held."""
    if keep:
        require(request, "technician")
    upload = _upload_of(form, keep and not base.read_only)
    upload.job = site.workers.start(site.workers.imports, base, upload.run)
    return site.routes.keep(upload)


def _upload_of(form: FormData, keep: bool) -> UploadedRoute:
    files, tables, how = files_of(form, "files"), files_of(form, "table"), reading_of(form)
    typed = [f"{name}={value}" for name in FOR_ALL_FILES if (value := text_of(form, name))]
    further = [line for each in texts_of(form, "set") for line in each.splitlines()]
    fields = pairs([*typed, *further])
    if len(tables) > 1 or not (files or tables):
        raise InputError("Choose the route's folder or its files, or one table of readings.")
    uploads = Uploads(files)
    table = attachment_of(tables[0]) if tables else folder_of(uploads).listing()
    if table and fields:
        raise InputError(
            f"In {table.name}, each row gives its own {next(iter(fields)).replace('_', ' ')}. Leave"
            " that empty here, and give the table a column for it."
        )
    return UploadedRoute(uploads, fields, table, how.mapping, how.ignore, how.options, keep)


@router.post("", openapi_extra={"requestBody": _BODY})
def diagnose_route(
    request: Request,
    site: TheSite,
    base: Viewer,
    form: Submitted,
    keep: Annotated[bool, Query(description="Keep the readings, as a viewer may not.")] = True,
) -> RouteReport:
    """Diagnose a round of readings. Replies when it is done."""
    return read_route(site, base, start_route(request, site, base, form, keep))


@router.get("/{route_id}")
def read_route(site: TheSite, base: Viewer, route_id: str) -> RouteReport:
    """One of the last few routes that were uploaded since the server started."""
    return replace(site.routes.get(route_id).result().report, id=route_id)


@router.get("/{route_id}/report", response_class=Response, responses=media(*TYPES.values()))
def download_report(
    site: TheSite, base: Viewer, route_id: str, format: Format = "html"
) -> Response:
    """As a file: a page to print, with plots, or a workbook."""
    upload = site.routes.get(route_id)
    name = upload.result().report.title.lower().replace(",", "").replace(" ", "-")
    saving = {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
    return Response(upload.written(base, format), headers=saving, media_type=TYPES[format])
