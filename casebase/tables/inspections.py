"""Which rows of a table are one inspection."""

from collections.abc import Mapping, Sequence
from typing import Any

from casebase.cells.text import listed, quoted
from casebase.errors import InputError
from casebase.model import SIGNALS, name_key

Fields = Mapping[str, Sequence[Any]]  # by field, a value or None for each row
_ROWS_NAMED = 6


def rows_named(lines: Sequence[int]) -> str:
    more = ", …" if len(lines) > _ROWS_NAMED else ""
    return f"row{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:_ROWS_NAMED]))}{more}"


def inspections(name: str, lines: Sequence[int], fields: Fields) -> list[list[int]]:
    """The positions of each inspection's rows, in order of first appearance.

    A value such as 2025-04 may recur for other machines, and in an export for other cases.
    """
    values, machines, uuids = _columns(fields, "inspection", "machine", "case_uuid")
    visits: dict[object, list[int]] = {}
    for at, value in enumerate(values):
        visits.setdefault((name_key(value), uuids[at]) if value else at, []).append(at)
    groups: list[list[int]] = []
    for rows in visits.values():
        by_machine: dict[str, list[int]] = {}
        for at in rows:
            by_machine.setdefault(name_key(machines[at]), []).append(at)
        unnamed = by_machine.pop("", [])
        if unnamed and len(by_machine) > 1:
            firsts = [its[0] for its in by_machine.values()]
            raise InputError(
                f"{name}, {rows_named([lines[at] for at in unnamed])}: the machine is empty, and"
                f" inspection {quoted(values[rows[0]])} is of"
                f" {listed([machines[at] for at in firsts])}"
                f" ({rows_named([lines[at] for at in firsts])}). Fill it in."
            )
        groups += [rows] if unnamed else by_machine.values()
    return sorted(groups)


def hints_on(groups: list[list[int]], lines: Sequence[int], fields: Fields) -> list[str]:
    """What suggests that a value of `inspection` is shared by mistake."""
    values, machines, points, directions = _columns(
        fields, "inspection", "machine", "point", "direction"
    )
    hints: dict[str, str] = {}
    firsts: dict[str, int] = {}
    for rows in groups:
        value, at = values[rows[0]], rows[0]
        other = firsts.setdefault(name_key(value), at) if value else at
        if name_key(machines[other]) != name_key(machines[at]):
            hints.setdefault(
                "machines",
                f"Inspection {quoted(value)} names {quoted(machines[other] or '')} and"
                f" {quoted(machines[at] or '')} (rows {lines[other]} and {lines[at]})."
                " Each machine's rows are an inspection of their own.",
            )
        seen: dict[object, int] = {}
        for kind, at in ((k, at) for k in SIGNALS if k in fields for at in rows if fields[k][at]):
            other = seen.setdefault((kind, name_key(points[at]), directions[at]), at)
            if other != at and points[at]:
                hints.setdefault(
                    "twice",
                    f"Rows {lines[other]} and {lines[at]} are one inspection at the same point and"
                    " direction, and both are kept. If they are two visits, give each its own.",
                )
    return list(hints.values())


def _columns(fields: Fields, *names: str) -> list[Sequence[Any]]:
    empty = [None] * len(fields["inspection"])
    return [fields.get(name, empty) for name in names]
