"""A case's row taken apart into the cells that a table can change one by one, and put together."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from casebase.cells.text import cell_text
from casebase.model import CODES, MEASUREMENTS, TEXT, diagnosis_key, name_key
from casebase.names import numbered
from casebase.plain import Plain, filled
from casebase.store.columns import CASE_COLUMNS, Row, sorted_json
from casebase.store.rows import from_json

Cells = dict[str, Any]  # by the name that a column would have; empty ones are absent
Place = tuple[str, str, str, int]  # an observation's kind, point, direction and count there
REPAIRS = "repairs"  # among a finding's cells: the cells of each attempt

_SAME = ("source", "notes", "machine", "machine_type", "point", "date", "rpm")
_COLUMNS = {name: name for name in (*_SAME, "line_frequency", "poles")} | {"id": "key"}
_OF_FINDING = ("diagnosis", "severity", "component", "finding_point")
_OF_PLACE = ("point", "direction", "rpm", "bearing")
_META, _MEASURED, _ORDER = "meta:", "measurement:", "order:"


@dataclass(frozen=True)
class CaseCells:
    own: Cells
    findings: list[Cells]
    observations: dict[Place, Cells]

    @classmethod
    def of(cls, row: Row, by_place: bool = True) -> "CaseCells":
        """Without `by_place`, the point and direction are cells like any other."""
        if not row:
            return cls({}, [], {})
        meta = from_json(row["meta"]) or {}
        first = row | {REPAIRS: from_json(row[REPAIRS])}
        findings = [
            _finding_cells(each, meta.pop(numbered("outcome", number), None))
            for number, each in enumerate([first, *(from_json(row["other_findings"]) or ())], 1)
        ]
        own = {name: row[column] for name, column in _COLUMNS.items()}
        own |= _prefixed(_ORDER, from_json(row["orders"])) | _prefixed(_META, meta)
        own |= {f"case_{name}": bool(row[name]) or None for name in ("pinned", "simulated")}
        own["case_state"] = None if row["state"] == "active" else row["state"]
        own["case_state_reason"] = row["state_reason"]
        counts, observations = Counter[tuple[str, str, str]](), {}
        for each in from_json(row["observations"]) or ():
            where = (each["kind"], *(_place(each, row) if by_place else ("", "")))
            counts[where] += 1
            observations[(*where, counts[where])] = _observation_cells(each)
        return cls(present(own), findings, observations)

    def row(self) -> Row:
        """The values of CASE_COLUMNS."""
        own, meta = self.own, _without(_META, self.own)
        findings = []
        for number, cells in enumerate(self.findings or [{}], 1):
            attempts = [
                [each.get("repair"), each.get("outcome")] for each in cells.get(REPAIRS, ())
            ]
            meta |= {numbered("outcome", number): it for action, it in attempts if not action}
            found = {name: cells.get(name) for name in _OF_FINDING}
            found |= {"diagnosis": (name := found["diagnosis"] or "")}
            found |= {REPAIRS: [each for each in attempts if each[0]] or None}
            findings.append(found | {"diagnosis_key": diagnosis_key(name)})
        places = sorted(self.observations, key=lambda place: place[0])
        observed = (_observation(place[0], self.observations[place]) for place in places)
        row = {column: own.get(name) for name, column in _COLUMNS.items()} | findings[0]
        row |= {name: int(own.get(f"case_{name}", 0)) for name in ("pinned", "simulated")}
        row |= {
            "state": own.get("case_state", "active"),
            "state_reason": own.get("case_state_reason"),
            REPAIRS: sorted_json(findings[0][REPAIRS]),
            "other_findings": sorted_json(findings[1:]),
            "meta": sorted_json(meta),
            "orders": sorted_json(_without(_ORDER, own)),
            "observations": sorted_json(list(filter(None, observed))),
        }
        return {name: row[name] for name in CASE_COLUMNS}

    def flat(self) -> dict[tuple[object, str], Any]:
        """Every cell, by where it belongs and its name."""
        groups: dict[object, Cells] = {None: self.own}
        groups.update(self.observations.items())
        for number, found in enumerate(self.findings):
            groups[number] = {name: v for name, v in found.items() if name != REPAIRS}
            groups |= {(number, at): each for at, each in enumerate(found.get(REPAIRS, ()))}
        return {(at, name): v for at, cells in groups.items() for name, v in cells.items()}


def has_places(rows: Iterable[Row]) -> bool:
    """Whether any of these versions of a case is an inspection, with rows for several places."""
    for row in filter(None, rows):
        seen = from_json(row["observations"]) or ()
        if len({_place(each, row) for each in seen if each["kind"] not in (CODES, TEXT)}) > 1:
            return True
    return False


def is_of_place(name: str) -> bool:
    return name in _OF_PLACE or name.startswith(_ORDER)


def field_of(name: str) -> str:
    """A cell's name as `Source.fields` has it."""
    return name.removeprefix(_ORDER)


def shown(value: object) -> str:
    match value:
        case {"file": {"name": name}}:
            return str(name)
        case {"data": data}:
            return shown(data)
        case list(items):
            return " ".join(map(shown, items))
    return cell_text(value)


def present(cells: Cells) -> Cells:
    return {name: value for name, value in cells.items() if value not in (None, "", [])}


def _place(plain: Plain, row: Row) -> tuple[str, str]:
    shared = None if plain["kind"] in (CODES, TEXT) else row["point"]
    return name_key(plain.get("point") or shared), plain.get("direction", "")


def _finding_cells(plain: Plain, lone_outcome: str | None) -> Cells:
    """An outcome without a repair is stored in `meta`. Here it is an attempt without a name."""
    attempts = [*(plain[REPAIRS] or ()), *([(None, lone_outcome)] if lone_outcome else ())]
    repairs = [present({"repair": action, "outcome": outcome}) for action, outcome in attempts]
    return present({name: plain[name] for name in _OF_FINDING} | {REPAIRS: repairs})


def _observation_cells(plain: Plain) -> Cells:
    cells = {name: plain[name] for name in _OF_PLACE if name in plain}
    cells |= _prefixed(_ORDER, plain.get("orders")) | plain.get("recording", {})
    if plain["kind"] == MEASUREMENTS:
        return cells | _prefixed(_MEASURED, plain["data"])
    content = {part: plain[part] for part in ("file", "data") if part in plain}
    return cells | {plain["kind"]: content | {"is_recording": "recording" in plain}}


def _observation(kind: str, cells: Cells) -> Plain | None:
    """None if it has lost its content."""
    plain = {"kind": kind} | {name: cells[name] for name in _OF_PLACE if name in cells}
    plain |= filled({"orders": _without(_ORDER, cells)})
    if kind == MEASUREMENTS:
        return plain | {"data": values} if (values := _without(_MEASURED, cells)) else None
    if kind not in cells:
        return None
    plain |= cells[kind]
    if plain.pop("is_recording"):
        others = (kind, *_OF_PLACE)
        plain["recording"] = {k: v for k, v in cells.items() if k not in others and ":" not in k}
    return plain


def _prefixed(prefix: str, values: Cells | None) -> Cells:
    return {prefix + name: value for name, value in (values or {}).items()}


def _without(prefix: str, cells: Cells) -> Cells:
    return {k.removeprefix(prefix): v for k, v in cells.items() if k.startswith(prefix)}
