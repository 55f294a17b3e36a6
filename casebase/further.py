"""The observations that a table has no plain column for, as cells of JSON."""

import json
from collections.abc import Iterable
from typing import Any, get_args

import orjson

from casebase.errors import InputError
from casebase.kinds import BUILT_IN
from casebase.model import (
    CODES,
    MEASUREMENTS,
    Case,
    Finding,
    Observation,
    Outcome,
    RecordingFile,
    Repair,
)
from casebase.names import is_numeric
from casebase.plain import filled, observation_from, plain_observation


def further_fields(observations: Iterable[Observation]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for number, observation in enumerate(observations, 1):
        plain = plain_observation(observation)
        plain.pop("file", None)
        fields[f"case_observation_{number}"] = _cell(plain)
        fields[f"case_observation_{number}_file"] = observation.attachment
    return fields


def parse_further(field: str, text: str, file: Any) -> Observation:
    """The observation in a cell. `file` is the attachment beside it, or None."""
    try:
        plain = orjson.loads(text)
        plain.pop("file", None)
        observation = observation_from(plain | filled({"file": file}), lambda _: file)
        if _is_observation(observation):
            return observation
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise InputError(f"{field} is not as `cbr export` writes it, or lacks its file. Export again.")


def check_built(case: Case) -> None:
    """Refuse a case made in Python that an export of it could not bring back."""
    for seen in case.evidence.observations:
        try:
            plain = plain_observation(seen)
            fits = _is_observation(seen) and bool(json.dumps(plain, allow_nan=False))
        except (TypeError, ValueError):
            fits = False
        if not fits:
            wanted = (
                BUILT_IN[seen.kind].__name__ if seen.kind in BUILT_IN else "JSON data or a file"
            )
            raise InputError(f"{seen} cannot be stored. Its content must be {wanted}, without NaN.")
    for found in case.findings:
        if not (_all(found.repairs, Repair) and _is_finding(found)):
            raise InputError(f"{found} needs a diagnosis, and a Repair for each attempt.")


def _cell(plain: object) -> str:
    return orjson.dumps(plain, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def _is_finding(found: Finding) -> bool:
    texts = [found.diagnosis, *(each.action for each in found.repairs)]
    return (
        _all(texts, str)
        and all(texts)
        and _all((found.severity, found.component, found.point), str | None)
        and all(each.outcome in (None, *get_args(Outcome)) for each in found.repairs)
    )


def _is_observation(seen: Observation) -> bool:
    kind, content = seen.kind, seen.content
    if isinstance(content, RecordingFile):
        details = plain_observation(seen)["recording"]
        texts = [*details.pop("channel_names", ())]
        texts += [value for name, value in details.items() if not is_numeric(name)]
        numbers = [value for name, value in details.items() if is_numeric(name)]
        if not (seen.attachment and _all(texts, str) and _all(numbers, int | float)):
            return False
    return (
        isinstance(kind, str)
        and _all((seen.point, seen.direction, seen.bearing), str | None)
        and _all([seen.rpm or 0, *seen.orders.values()], int | float)
        and _all([content], BUILT_IN.get(kind, object))
        and (kind != CODES or _all(content, str))
        and (kind != MEASUREMENTS or _all(content.values(), int | float | str))
    )


def _all(values: Iterable[object], expected: Any) -> bool:
    return all(isinstance(value, expected) for value in values)
