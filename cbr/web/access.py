"""Roles, as dependencies. Each gives the base acting for the user, with no way to the disk."""

from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from cbr.engine.base import Base
from cbr.web.accounts import User
from cbr.web.site import site_of


def user_of(request: Request) -> User:
    """The guard has turned away anyone else."""
    user: User = request.state.user
    return user


def require(request: Request, role: str) -> None:
    if not (user := user_of(request)).may(role):
        raise HTTPException(403, f"This needs the role {role}, and {user.name} is a {user.role}.")


def _acting_as(role: str) -> Callable[[Request], AsyncIterator[Base]]:
    async def acting(request: Request) -> AsyncIterator[Base]:
        require(request, role)
        site = site_of(request)
        yield replace(site.base, author=user_of(request).name)
        if role != "viewer" and request.method != "GET":
            site.workers.learn_soon()

    return acting


Viewer = Annotated[Base, Depends(_acting_as("viewer"))]
Technician = Annotated[Base, Depends(_acting_as("technician"))]
Maintainer = Annotated[Base, Depends(_acting_as("maintainer"))]
