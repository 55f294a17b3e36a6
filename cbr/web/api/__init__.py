"""The HTTP API, a module for each part of it."""

from fastapi import APIRouter, Depends, Security
from fastapi.security import HTTPBearer

from cbr.web.api import (
    cases,
    diagnosis,
    importing,
    machines,
    media,
    monitor,
    plant,
    spectra,
    upkeep,
    work,
)
from cbr.web.api.shapes import REFUSALS
from cbr.web.given import refuse_stray_body

# Only describes the token: the guard has checked it by now.
_TOKEN = HTTPBearer(auto_error=False, description="From `cbr users token`, if there are accounts.")

router = APIRouter(
    prefix="/api", responses=REFUSALS, dependencies=[Security(_TOKEN), Depends(refuse_stray_body)]
)
for _module in (
    diagnosis,
    work,
    cases,
    importing,
    plant,
    machines,
    upkeep,
    media,
    spectra,
    monitor,
):
    router.include_router(_module.router)
