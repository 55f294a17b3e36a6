"""The fields of a case or query in a request: a form with its files, or a JSON object."""

import json
from collections.abc import AsyncIterator
from itertools import zip_longest
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from starlette.datastructures import FormData, UploadFile

from casebase.cells.text import quoted
from casebase.errors import InputError
from casebase.limits import MAX_COLUMNS
from casebase.names import STATUS, Names
from cbr.web.access import require
from cbr.web.guard import MOST_TEXT_BYTES
from cbr.web.uploads import attachment_of

MOST_FILES = 20_000
_FORMS = ("multipart/form-data", "application/x-www-form-urlencoded")
# A row of a page's form in which the user names the field too.
NAME, VALUE = "_name", "_value"
NEW = "_new"  # ticked if a diagnosis that is like a known one is meant as a new one
# Before the name of a field of which each point and direction of an inspection has its own.
ROW = "_row:"


async def _form(request: Request) -> AsyncIterator[FormData]:
    """Closing it deletes the uploads' temporary files."""
    async with request.form(
        max_files=MOST_FILES, max_fields=2 * MAX_COLUMNS, max_part_size=MOST_TEXT_BYTES
    ) as form:
        yield form


Submitted = Annotated[FormData, Depends(_form)]


async def refuse_stray_body(request: Request) -> None:
    """Ignored, a body such as {"change": 4} would leave the route to act on its defaults."""
    route = request.scope["route"]
    if route.body_field or "requestBody" in (route.openapi_extra or {}):
        return
    if (await request.body()).strip() not in (b"", b"{}", b"null"):
        raise InputError("This request takes no body. Put its parameters in the address.")


def files_of(form: FormData, name: str) -> list[UploadFile]:
    """A browser sends a nameless file for an input that was left empty."""
    return [each for each in form.getlist(name) if isinstance(each, UploadFile) and each.filename]


def texts_of(form: FormData, name: str) -> list[str]:
    texts = [each for each in form.getlist(name) if isinstance(each, str)]
    if any("\0" in text for text in texts):
        raise InputError(f"{quoted(name)} holds bytes that are not text. Type it again.")
    return texts


def text_of(form: FormData, name: str) -> str | None:
    return next(filter(None, map(str.strip, texts_of(form, name))), None)


def finding_of(form: FormData) -> dict[str, str | None]:
    names = ("diagnosis", "repair", "outcome", "severity", "component", "notes")
    return {name: text_of(form, name) for name in names}


async def _given(request: Request, form: Submitted) -> dict[str, object]:
    kind = request.headers.get("content-type", "").lower()
    if kind.startswith(_FORMS):
        pairs = _of_form(form)
    elif body := await request.body():
        if not kind.startswith("application/json"):
            raise HTTPException(415, "Send a form, or JSON with Content-Type: application/json.")
        pairs = _of_json(body)
    else:
        pairs = []
    fields: dict[str, object] = {}
    for name, value in pairs:
        if fields.get(name) not in (None, "", value):
            raise InputError(f"{quoted(name)} is given twice. Give it once.")
        if Names({}).slot(name).name in STATUS:  # or anyone could remove or pin by editing
            require(request, "maintainer")
        fields[name] = value
    return fields


def _of_form(form: FormData) -> list[tuple[str, object]]:
    named = zip(texts_of(form, NAME), texts_of(form, VALUE), strict=False)
    return [
        *(
            (name, value if isinstance(value, str) else attachment_of(value))
            for name, value in form.multi_items()
            if not name.startswith("_")  # such names belong to the form, and are no fields
            if isinstance(value, str) or value.filename
        ),
        *((name, value) for name, value in named if value.strip()),
        *([("inspection", rows)] if (rows := _rows(form)) else ()),
    ]


def _rows(form: FormData) -> list[dict[str, object]]:
    """A row that was left empty is none."""
    names = [name for name in form if name.startswith(ROW)]
    rows = []
    for cells in zip_longest(*map(form.getlist, names), fillvalue=""):
        row: dict[str, object] = {
            name.removeprefix(ROW): cell if isinstance(cell, str) else attachment_of(cell)
            for name, cell in zip(names, cells, strict=True)
            if (cell.strip() if isinstance(cell, str) else cell.filename)
        }
        if row and row.keys() <= {"point", "direction"}:
            place = quoted(" ".join(map(str, row.values())))
            raise InputError(f"{place} has neither a file nor a level. Give one, or empty the row.")
        rows += [row] * bool(row)
    return rows


def _of_json(body: bytes) -> list[tuple[str, object]]:
    try:
        fields = json.loads(body, parse_constant=_no_number)  # orjson rounds a 20-digit serial
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not JSON: {error}.") from None
    measurements = (fields.pop("measurements", None) or {}) if isinstance(fields, dict) else None
    if not isinstance(measurements, dict):
        raise InputError('Send a JSON object, such as {"measurements": {"oil temperature": 71}}.')
    return [*measurements.items(), *fields.items()]


def _no_number(word: str) -> None:
    raise ValueError(f"{word} is no number")


Given = Annotated[dict[str, object], Depends(_given)]
