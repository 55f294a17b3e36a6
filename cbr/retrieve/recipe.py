"""A named method: a pipeline, with options that are fields of its dataclass."""

from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, get_args, get_origin, get_type_hints

from casebase.errors import InputError
from casebase.features import Learned
from cbr.library import Library
from cbr.retrieve.method import Retriever
from cbr.retrieve.pipeline import Pipeline

LARGEST = 1e9
_FLAGS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def option(default: Any, low: float = 0, high: float = LARGEST) -> Any:
    """A field that `cbr settings --option` may set. A dict is set one entry at a time."""
    limits = {"low": low, "high": high}
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=limits)
    return field(default=default, metadata=limits)


@dataclass(frozen=True)
class Recipe:
    """Checks its options when it is made."""

    @property
    def name(self) -> str:
        raise NotImplementedError

    def __post_init__(self) -> None:
        for name, each in options_of(type(self)).items():
            given, (low, high) = getattr(self, name), each.metadata.values()
            for value in given.values() if isinstance(given, Mapping) else [given]:
                if isinstance(value, int | float) and not low <= value <= high:
                    limits = f"from {low:g} to {high:g}" if high < LARGEST else f"{low:g} or more"
                    raise InputError(f"{self.name}.{name} must be {limits}, not {value}.")

    @property
    def pipeline(self) -> Pipeline:
        raise NotImplementedError

    def check(self, library: Library) -> None:
        """Refuse options that name something that the base lacks."""

    def learn(self, library: Library) -> Learned:
        return self.pipeline.learn(library)

    def bind(self, learned: Learned, library: Library) -> Retriever:
        return self.pipeline.bind(learned, library)


def options_of(kind: type) -> dict[str, Field[Any]]:
    return {each.name: each for each in fields(kind) if "low" in each.metadata}


def with_option(method: Any, options: Mapping[str, Any], path: str, text: str | None) -> Learned:
    """`options` with one of them, or one entry of it, set from text; None takes it back."""
    name, _, entry = path.partition(".")
    name, offered = name.casefold().replace("-", "_"), options_of(type(method))
    if name not in offered and not (text is None and name in options):
        choice = f"It has {', '.join(offered)}." if offered else "It has none."
        raise InputError(f"The {method.name} method has no option {name}. {choice}")
    if text is None and not entry:
        return {key: value for key, value in options.items() if key != name}
    hint, where = get_type_hints(type(method))[name], f"{method.name}.{path}"
    has_entries = get_origin(hint) is Mapping
    if has_entries != bool(entry):
        form = f"{method.name}.{name}" + (".NAME" if has_entries else "")
        raise InputError(f"There is no option {where}. Write {form}=VALUE.")
    if not has_entries:
        return {**options, name: _parsed(where, hint, text or "")}
    entries = {key: value for key, value in options.get(name, {}).items() if key != entry}
    if text is not None:
        entries[entry] = _parsed(where, float, text)
    return {**options, name: dict(sorted(entries.items()))}


def _parsed(where: str, hint: Any, text: str) -> object:
    kinds = get_args(hint) or (hint,)
    if type(None) in kinds and text.casefold() == "none":
        return None
    try:
        return _FLAGS[text.casefold()] if kinds[0] is bool else kinds[0](text)
    except (KeyError, ValueError):
        expected = {bool: "yes or no", int: "a whole number", float: "a number"}[kinds[0]]
        raise InputError(f"{where} must be {expected}, not {text!r}.") from None
