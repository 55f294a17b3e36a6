"""A refusal as one message: JSON for scripts and forms, a page for a browser."""

import logging
import sqlite3
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse, RedirectResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from casebase.errors import ConflictError, InputError, NotFoundError
from cbr.web.phrasing import for_the_web
from cbr.web.rendering import is_inline, render
from cbr.web.site import site_of

EXPECTED = (
    InputError,
    HTTPException,
    RequestValidationError,
    ClientDisconnect,
    sqlite3.OperationalError,
)


def refusal(request: Request, error: Exception) -> Response:
    status, message = _explained(error)
    message = message.encode(errors="replace").decode()  # JSON can bring half a character
    path, base_path = request.scope["path"], site_of(request).base.path
    if base_path.parent.name:  # where the base lies is the server's business
        message = message.replace(str(base_path), base_path.name)
    if path.startswith(("/api/", "/openapi")) or is_inline(request):
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
        if isinstance(error, HTTPException):
            headers |= error.headers or {}
        return JSONResponse({"detail": message}, status, headers)
    if status == 401 and path != "/sign-in":
        query = request.scope["query_string"].decode("latin-1")
        wanted = f"{path}?{query}".rstrip("?") if request.method == "GET" else "/"
        return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", 303)
    if request.state.user is None:  # a stranger learns nothing, not even the base's name
        return PlainTextResponse(message, status)
    return render(request, "error.html", status, message=message, code=status)


def _explained(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException(status_code=404, detail="Not Found"):
            return 404, "There is nothing at this address. Check the link."
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"][1:] or first["loc"]))
            return 422, f"{place}: {first['msg']}."
        case InputError():
            status = {NotFoundError: 404, ConflictError: 409}.get(type(error), 400)
            return status, for_the_web(str(error))
        case ClientDisconnect():
            return 400, "The upload broke off. Send it again."
        case sqlite3.OperationalError():
            logging.getLogger(__name__).error("The case base failed: %s", error)
            return 503, f"The case base could not be read or written: {error}."
    return 500, "Something went wrong in the server. Its log has the details."
