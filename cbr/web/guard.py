"""What every request must pass before its body is read: Host, Origin, account and size."""

import ipaddress
import re
import socket

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from casebase.errors import InputError
from cbr.web.accounts import User
from cbr.web.errors import refusal
from cbr.web.site import LOCAL, Site

MEGABYTE = 1_000_000
MOST_TEXT_BYTES = 4 * MEGABYTE  # a body without files is held in memory
MOST_SIGN_IN_BYTES = 10_000
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::[0-9]{1,5})?")
_WATCHED = ("/monitor", "/api/monitor/trend", "/plant")  # all that a wall screen asks for
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; object-src 'none';"
    " base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._site = app, site
        self._names = {*LOCAL, *(name.lower() for name in (site.serving.host, *site.serving.names))}
        if site.serving.is_shared:
            computer = socket.gethostname().lower()
            self._names |= {computer, f"{computer}.local"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                headers.setdefault("Cache-Control", self._caching(scope["path"]))
            await send(message)

        request = Request(scope)
        request.state.user = None
        try:
            self._check_host(request)
            _check_origin(request)
            request.state.user = user = self._user(request)
            if user is None and not _is_public(scope["path"]):
                raise HTTPException(401, "Sign in, or send a token: Authorization: Bearer TOKEN.")
            receive = _limited(request, receive, self._most_bytes(request))
        except (HTTPException, InputError) as error:
            return await refusal(request, error)(scope, receive, send_with_headers)
        return await self._app(scope, receive, send_with_headers)

    def _caching(self, path: str) -> str:
        """Back shows a stored page without asking, even to whoever comes after a sign-out."""
        is_secret = self._site.has_accounts and not path.startswith("/static/")
        return "no-store" if is_secret else "private, no-cache"

    def _check_host(self, request: Request) -> None:
        """Another site can point its own name at this computer, but cannot pass for an address."""
        found = _HOST.fullmatch(request.headers.get("host", "").lower())
        name = found and (found[1] or found[2])
        if name not in self._names and not (self._site.serving.is_shared and _is_address(name)):
            raise HTTPException(
                400, "This server does not go by that name. Start it with --allow-host NAME."
            )

    def _user(self, request: Request) -> User | None:
        site = self._site
        if not site.has_accounts:
            if "x-forwarded-for" in request.headers or "forwarded" in request.headers:
                raise HTTPException(403, "Serving through a proxy needs accounts: see `cbr users`.")
            return User(site.base.author, "maintainer")
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return site.accounts.with_token(token.strip())
        is_watching = request.method == "GET" and request.scope["path"] in _WATCHED
        return site.sessions.user(request.cookies.get(site.cookie, ""), is_watching)

    def _most_bytes(self, request: Request) -> int:
        if request.state.user is None:
            return MOST_SIGN_IN_BYTES
        most = self._site.serving.upload_megabytes * MEGABYTE
        has_files = request.headers.get("content-type", "").startswith("multipart/form-data")
        return most if has_files else min(most, MOST_TEXT_BYTES)


def _check_origin(request: Request) -> None:
    """Browsers say which site a request comes from; scripts say nothing."""
    host, origin = request.headers["host"].lower(), request.headers.get("origin", "").lower()
    foreign = origin not in ("", f"http://{host}", f"https://{host}")
    if request.method not in ("GET", "HEAD"):
        foreign |= request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if foreign:
        raise HTTPException(403, "This request came from another site, and was refused.")


def _limited(request: Request, receive: Receive, most: int) -> Receive:
    too_large = HTTPException(
        413,
        f"This is more than the {most / MEGABYTE:g} MB that the server takes at once. Send it in"
        " parts; for larger files, start the server with a higher --max-upload.",
    )
    stated = request.headers.get("content-length", "")
    if stated.isdecimal() and float(stated) > most:
        raise too_large
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > most:
            raise too_large
        return message

    return counting


def _is_public(path: str) -> bool:
    return path == "/sign-in" or path.startswith("/static/")


def _is_address(name: str | None) -> bool:
    try:
        ipaddress.ip_address(name or "")
    except ValueError:
        return False
    return True
