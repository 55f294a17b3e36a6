"""Pages from templates, which escape everything, and JSON."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

import orjson
from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from casebase.cells.text import cell_text
from casebase.counting import counted
from casebase.findings import diagnosis_at
from cbr import wording
from cbr.engine.files import files_of
from cbr.engine.listing import (
    cause_of,
    evidence_in_brief,
    repairs_in_brief,
    rows_in_brief,
    stored_text,
)
from cbr.monitor.alerts import headline
from cbr.web.phrasing import for_a_page, label
from cbr.web.site import site_of

_TEMPLATES = Environment(
    loader=PackageLoader("cbr.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: "" if value is None else value,
)


def link(path: str, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value}, doseq=True)
    return f"{path}?{query}" if query else path


_TEMPLATES.globals |= {"wording": wording, "link": link, "headline": headline}
_TEMPLATES.filters |= {
    "thousands": "{:,}".format,
    "counted": counted,
    "stamp": lambda seconds: datetime.fromtimestamp(int(seconds), UTC).isoformat(),
    "files": files_of,
    "in_brief": evidence_in_brief,
    "for_the_web": for_a_page,
    "label": label,
    "diagnoses": cause_of,
    "diagnosis_at": diagnosis_at,
    "repairs_in_brief": repairs_in_brief,
    "rows_in_brief": rows_in_brief,
    "cell_text": cell_text,
    "stored_text": stored_text,
}


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    """Every template also gets `request`, `site`, `user`, and `may(role)` for what changes data."""
    site, user = site_of(request), request.state.user

    def may(role: str) -> bool:
        return bool(user and user.may(role) and not site.base.read_only)

    page = _TEMPLATES.get_template(template)
    return HTMLResponse(page.render(values, request=request, site=site, user=user, may=may), status)


def is_inline(request: Request) -> bool:
    """Sent by app.js, which shows a refusal in the form, so that nothing typed is lost."""
    return "x-inline" in request.headers


def go(request: Request, address: str) -> Response:
    """Where a form leads once it has been accepted."""
    return as_json({"go": address}) if is_inline(request) else RedirectResponse(address, 303)


def as_json(result: object, status: int = 200) -> Response:
    content = orjson.dumps(result, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)
    return Response(content, status, media_type="application/json")
