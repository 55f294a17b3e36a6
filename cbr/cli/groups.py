"""Several options that reach a command as one value. Typer has no such thing of its own."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from types import NoneType
from typing import Any, get_args


class Group:
    """Annotates a parameter that is given `build(**options)`, in a `grouped` command."""

    def __init__(self, build: Callable[..., object], **options: object) -> None:
        self.build, self.options = build, options


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each group's options in the group's place."""
    groups: dict[str, Group] = {}
    shown: list[Parameter] = []
    for name, parameter in signature(command).parameters.items():
        if group := next((g for g in get_args(parameter.annotation) if isinstance(g, Group)), None):
            groups[name] = group
            shown += [_option(*each) for each in group.options.items()]
        else:
            shown.append(parameter.replace(kind=Parameter.KEYWORD_ONLY))

    @wraps(command)
    def run(**given: object) -> None:
        for name, group in groups.items():
            given[name] = group.build(**{option: given.pop(option) for option in group.options})
        command(**given)

    run.__signature__ = Signature(shown)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in shown}
    return run


def _option(name: str, annotation: Any) -> Parameter:
    """Required, unless its type allows None."""
    default = None if NoneType in get_args(get_args(annotation)[0]) else Parameter.empty
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
