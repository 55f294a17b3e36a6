"""What all the requests to one server share."""

import hashlib
from dataclasses import dataclass, replace
from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from casebase.errors import InputError
from cbr.engine.base import Base
from cbr.engine.first_steps import FirstSteps, first_steps
from cbr.web.accounts import Accounts
from cbr.web.importing import Draft, Drafts
from cbr.web.jobs import Workers
from cbr.web.once import Once
from cbr.web.reports import Reports
from cbr.web.routes import UploadedRoute
from cbr.web.sessions import Sessions
from cbr.web.starter import Starter
from cbr.web.uploads import no_files

LOCAL = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Serving:
    host: str = LOCAL[0]
    names: tuple[str, ...] = ()  # further names by which the server is reached
    upload_megabytes: int = 200
    helpers: int = 0  # processes that answer when queries crowd in

    @property
    def is_shared(self) -> bool:
        return self.host not in LOCAL or bool(self.names)


class Site:
    def __init__(self, base: Base, serving: Serving) -> None:
        self.base = replace(base, attach=no_files)
        self.serving = serving
        self.accounts = Accounts(base.path)
        if not self.accounts.users() and serving.is_shared:
            raise InputError(
                f"Serving on {', '.join(serving.names) or serving.host} needs accounts. Add one"
                f" first: cbr users add {base.path} NAME --role maintainer"
            )
        self._had_accounts = self.accounts.path.exists()
        self.sessions = Sessions(self.accounts)
        # Cookies ignore ports, and one computer may serve several bases.
        self.cookie = f"cbr-{hashlib.sha256(bytes(self.accounts.path)).hexdigest()[:8]}"
        self.workers = Workers(self.base, serving.helpers)
        self.reports, self.drafts = Reports(self.workers), Drafts[Draft]()
        self.once, self.starter = Once(), Starter(self.workers)
        self.routes = Drafts[UploadedRoute]()

    def first_steps(self) -> FirstSteps:
        """For the welcome, which any page may include."""
        return first_steps(self.base)

    @property
    def has_accounts(self) -> bool:
        """Losing the accounts file locks a running server; it never opens it."""
        self._had_accounts = self._had_accounts or self.accounts.path.exists()
        return self._had_accounts


def site_of(connection: HTTPConnection) -> Site:
    site: Site = connection.app.state.site
    return site


async def _site(connection: HTTPConnection) -> Site:
    return site_of(connection)


TheSite = Annotated[Site, Depends(_site)]
