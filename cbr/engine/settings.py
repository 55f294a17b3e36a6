"""How a base answers every query: its method, weights, costs, options and chosen model."""

from collections.abc import Collection, Mapping
from dataclasses import asdict
from typing import Any

from casebase.errors import InputError
from casebase.logs.schema import Parameter
from casebase.store.documents import SETTINGS, documents, setting
from casebase.store.models import forget_model
from cbr.engine.base import Base
from cbr.retrieve.knn import check_weights
from cbr.retrieve.recipe import Recipe, with_option
from cbr.retrieve.registry import method_named
from cbr.reuse.risk import Costs


def settings_of(base: Base) -> dict[str, Any]:
    """Those that are not at their defaults."""
    return documents(base.store, SETTINGS)


def change_settings(
    base: Base,
    method: str | None,
    weights: Mapping[str, float],
    costs: Costs | None,
    options: Mapping[str, str],
    schema: Mapping[str, Parameter] | None,
    reset: Collection[str],
) -> None:
    """In one change. `options` are named METHOD.OPTION; `reset` names settings or options."""
    changes: dict[str, object] = dict.fromkeys(name for name in reset if "." not in name)
    if unset := changes.keys() - settings_of(base).keys():
        raise InputError(f"There is no setting {min(unset)} to reset. See `cbr settings`.")
    if method:
        changes["method"] = base.method(method).name
    if weights:
        check_weights(weights, base.library())
        changes["weights"] = {**setting(base.store, "weights", {}), **weights}
        changes.setdefault("method", "knn")
    if costs:
        changes["costs"] = costs
    given = {**dict.fromkeys(name for name in reset if "." in name), **options}
    changes |= _changed_options(base, given, schema)
    if changes:
        with base.changing("settings", f"changed settings: {', '.join(changes)}") as change:
            for name, value in changes.items():
                change.put(SETTINGS, name, value)


def stop_second_opinions(base: Base) -> None:
    forget_model(base.store)


def _changed_options(
    base: Base, given: Mapping[str, str | None], schema: Mapping[str, Parameter] | None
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
