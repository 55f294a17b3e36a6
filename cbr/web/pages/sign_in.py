"""Signing in and out."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from cbr.web.rendering import go, render
from cbr.web.site import TheSite

router = APIRouter()
Typed = Annotated[str, Form()]
COOKIE_SECONDS = 400 * 86400  # the most that browsers allow; the server ends the session


@router.get("/sign-in")
def sign_in_form(request: Request, site: TheSite) -> Response:
    return render(request, "sign_in.html") if site.has_accounts else go(request, "/")


@router.post("/sign-in")
def sign_in(
    request: Request, site: TheSite, name: Typed = "", password: Typed = "", next: str = "/"
) -> Response:
    secret = site.sessions.sign_in(name, password, request.client.host if request.client else "")
    site.sessions.sign_out(request.cookies.get(site.cookie, ""))
    is_here = re.fullmatch(r"/(?!/)[\w/?=&%+.~-]*", next, re.ASCII)
    response = go(request, next if is_here else "/")
    response.set_cookie(
        site.cookie, secret, COOKIE_SECONDS, httponly=True, secure=request.url.scheme == "https"
    )
    return response


@router.post("/sign-out")
def sign_out(request: Request, site: TheSite) -> Response:
    site.sessions.sign_out(request.cookies.get(site.cookie, ""))
    response = go(request, "/sign-in")
    response.delete_cookie(site.cookie)
    return response
