"""For the OpenAPI description: the bodies that are parsed by hand, and the refusals."""

from typing import Any

from pydantic import BaseModel

from casebase.model import SERIES, SIGNALS
from casebase.names import BEARING_ORDERS, SOLUTION
from cbr.plant.facts import NUMBERS, WORDS
from cbr.plant.machine_table import NAMES

Schema = dict[str, Any]

_TEXT, _NUMBER = {"type": "string"}, {"type": "number"}
_FILE = {"type": "string", "format": "binary"}
_TEXTS = {"type": "array", "items": _TEXT}
_VALUE = {"type": ["number", "string", "null"]}
_EVIDENCE = {
    "codes": _TEXT | {"examples": ["E101 E204"]},
    "text": _TEXT | {"examples": ["shaft seal drips"]},
    **dict.fromkeys(("machine", "machine_type", "point", "date"), _TEXT),
    **dict.fromkeys(("direction", "bearing", "channel", "quantity", "unit", "tachometer"), _TEXT),
    "sheet": _TEXT,
    **dict.fromkeys(("rpm", "sample_rate", "pulses_per_turn", *BEARING_ORDERS), _NUMBER),
}
_CASE = _EVIDENCE | dict.fromkeys((*SOLUTION, "notes"), _TEXT)
_CASE["outcome"] = _OUTCOME = {"enum": ["fixed", "not-fixed"]}
_CASE |= dict.fromkeys(("cost", "labour_hours", "downtime_hours"), _NUMBER) | {"technician": _TEXT}


def _list_of(properties: Schema) -> Schema:
    return {"type": "array", "items": {"type": "object", "properties": properties}}


_FINDINGS = _list_of(
    dict.fromkeys(("diagnosis", "severity", "component", "point"), _TEXT)
    | {"repairs": _list_of({"repair": _TEXT, "outcome": _OUTCOME})}
)


class Problem(BaseModel):
    detail: str


REFUSALS: dict[int | str, Schema] = {
    "4XX": {"model": Problem, "description": "Refused. `detail` says why, and how to mend it."}
}


def _body(meaning: str, required: list[str], **by_type: Schema) -> Schema:
    types = {"json": "application/json", "form": "multipart/form-data"}
    whole = {"type": "object", "required": required, "additionalProperties": _VALUE}
    content = {
        types[kind]: {"schema": whole | {"properties": properties}}
        for kind, properties in by_type.items()
    }
    return {"requestBody": {"required": True, "description": meaning, "content": content}}


def _fields(known: Schema, **in_json: Schema) -> Schema:
    return _body(
        "Fields of the case table. Any other name is a measurement. Files are uploaded in a form.",
        [],
        json=known | in_json | {"measurements": {"type": "object", "additionalProperties": _VALUE}},
        form=known | dict.fromkeys((*SIGNALS, SERIES), _FILE),
    )


def media(*types: str) -> dict[int | str, Schema]:
    return {200: {"content": {kind: {} for kind in types}}}


EVIDENCE = _fields(_EVIDENCE)
NEW_CASE = CHANGES = _fields(_CASE, findings=_FINDINGS)
MACHINE = _body(
    "A row of the machine table. What is left out stays; an empty value clears a fact.",
    ["machine"],
    json=dict.fromkeys((*NAMES, *WORDS), _TEXT) | dict.fromkeys(NUMBERS, _NUMBER),
)
_TABLE = {
    "table": _FILE,
    "map": _TEXTS | {"description": "COLUMN=FIELD"},
    **dict.fromkeys(("encoding", "sheet"), _TEXT),
    "decimal": {"enum": [".", ","]},
}
MACHINE_TABLE = _body("A row for each machine or point.", ["table"], form=_TABLE)
CASE_TABLE = _body(
    "A case table, with the `files` that its rows name.",
    ["table"],
    form=_TABLE
    | {
        "files": {"type": "array", "items": _FILE},
        "ignore": _TEXTS,
        "date_order": {"enum": ["dmy", "mdy", "ymd"]},
        "update": {"type": "boolean"},
    },
)
READINGS = _body(
    "A row for each reading, with the `files` that its rows name.",
    ["table"],
    form=_TABLE | {"files": {"type": "array", "items": _FILE}, "ignore": _TEXTS},
)
