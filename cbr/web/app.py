"""The application: pages, the API and static files, behind one guard."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from cbr.engine.base import Base
from cbr.web import api
from cbr.web.errors import EXPECTED, refusal
from cbr.web.guard import Guard
from cbr.web.pages import (
    cases,
    causes,
    diagnosis,
    importing,
    life,
    machines,
    monitor,
    plant,
    route,
    safekeeping,
    sign_in,
    upkeep,
    work,
)
from cbr.web.site import Serving, Site

PAGES = (
    sign_in,
    work,
    diagnosis,
    cases,
    importing,
    plant,
    life,
    route,
    machines,
    monitor,
    upkeep,
    causes,
    safekeeping,
)


def create_app(base: Base, serving: Serving | None = None) -> FastAPI:
    site = Site(base, serving or Serving())

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        site.workers.learn_soon()
        yield
        site.workers.stop()

    # FastAPI's own documentation pages would load their scripts from the internet.
    app = FastAPI(
        title="cbr-diagnosis",
        version=version("cbr-diagnosis"),
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    app.state.site = site
    app.add_middleware(Guard, site=site)
    for kind in (*EXPECTED, Exception):
        app.add_exception_handler(kind, refusal)
    for module in PAGES:
        app.include_router(module.router, include_in_schema=False)
    app.include_router(api.router)
    app.mount("/static", StaticFiles(packages=[("cbr.web", "static")]))
    return app
