"""A refusal as one message: JSON for scripts and forms, a page for a browser."""

import logging
import sqlite3
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse, RedirectResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from casebase.cells.text import quoted
from casebase.errors import ConflictError, InputError, NotFoundError
from cbr.engine.failures import explained
from cbr.web.phrasing import field_meant, for_a_page, for_the_web
from cbr.web.rendering import is_inline, render
from cbr.web.site import site_of

EXPECTED = (
    InputError,
    HTTPException,
    RequestValidationError,
    ClientDisconnect,
    sqlite3.DatabaseError,
)
# By the start of pydantic's name for the fault.
_WANTED = {
    "int_parsing": "a whole number",
    "float_parsing": "a number",
    "greater_than_equal": "{ge} or more",
    "greater_than": "above {gt}",
    "less_than_equal": "{le} or less",
    "less_than": "below {lt}",
}


def refusal(request: Request, error: Exception) -> Response:
    path, base_path = request.scope["path"], site_of(request).base.path
    is_api = path.startswith(("/api/", "/openapi"))
    status, message = _explained(error, is_api)
    message = message.encode(errors="replace").decode()  # JSON can bring half a character
    if base_path.parent.name:  # where the base lies is the server's business
        message = message.replace(str(base_path), base_path.name)
    field = field_meant(message) if is_inline(request) else None  # app.js marks its box
    message = for_the_web(message) if is_api else for_a_page(message)
    if is_api or is_inline(request):
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
        if isinstance(error, HTTPException):
            headers |= error.headers or {}
        about = {"field": field} if field else {}
        return JSONResponse({"detail": message} | about, status, headers)
    if status == 401 and path != "/sign-in":
        query = request.scope["query_string"].decode("latin-1")
        wanted = f"{path}?{query}".rstrip("?") if request.method == "GET" else "/"
        return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", 303)
    if request.state.user is None:  # a stranger learns nothing, not even the base's name
        return PlainTextResponse(message, status)
    return render(request, "error.html", status, message=message, code=status)


def _explained(error: Exception, is_api: bool) -> tuple[int, str]:
    match error:
        case HTTPException(status_code=404, detail="Not Found"):
            return 404, "There is nothing at this address. Check the link."
        case HTTPException(status_code=405) if not is_api:
            return 405, "This address belongs to a button, and is not a page to open."
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError() if not is_api:
            return 422, _on_a_page(error.errors()[0])
        case RequestValidationError():
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"][1:] or first["loc"]))
            return 422, f"{place}: {first['msg']}."
        case InputError():
            status = {NotFoundError: 404, ConflictError: 409}.get(type(error), 400)
            return status, str(error)
        case ClientDisconnect():
            return 400, "The upload broke off. Send it again."
        case sqlite3.DatabaseError():
            logging.getLogger(__name__).error("The case base failed: %s", error)
            return 503, f"The case base {explained(error)}"
    return 500, "Something went wrong in the server. Its log has the details."


def _on_a_page(problem: Mapping[str, Any]) -> str:
    """The name of a parameter would mean nothing there, but what was typed does."""
    kind, limits, given = problem["type"], problem.get("ctx", {}), problem.get("input")
    if not isinstance(given, str) or not given.strip():
        if problem["loc"][0] == "body":
            return "Something that the form needs was left empty. Fill it in, and send it again."
        return "Part of this address is missing. Go back, load the page again, and try once more."
    wanted = next((words for start, words in _WANTED.items() if kind.startswith(start)), None)
    if wanted is None:
        return f"{quoted(given)} cannot be used here. Check what you typed, or the link."
    return f"{quoted(given)} is not {wanted.format_map(limits)}. Check what you typed, or the link."
