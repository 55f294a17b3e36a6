"""The options that a base keeps for each named method."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from casebase.errors import InputError
from casebase.logs.schema import Parameter
from casebase.store.documents import setting
from cbr.engine.base import Base
from cbr.retrieve.recipe import Recipe, with_option
from cbr.retrieve.registry import method_named


def changed_options(
    base: Base, given: Mapping[str, str | None], schema: Mapping[str, Parameter] | None = None
) -> dict[str, Any]:
    """The checked settings that follow from texts by METHOD.OPTION. None takes one back."""
    options: dict[str, dict[str, Any]] = {}

    def so_far(name: str) -> dict[str, Any]:
        return options.setdefault(name, setting(base.store, f"options of {name}", {}))

    for path, text in given.items():
        name, _, option = path.partition(".")
        if not option:
            raise InputError(f"An option is named METHOD.OPTION, such as dtw.radius, not {path}.")
        options[name] = with_option(method_named(name), so_far(name), option, text)
    if schema:
        so_far("telemetry")["schema"] = {name: asdict(each) for name, each in schema.items()}
    for name, its in options.items():
        if isinstance(method := method_named(name, **its), Recipe):
            method.check(base.library())
    return {f"options of {name}": its or None for name, its in options.items()}
