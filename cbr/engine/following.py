"""The evidence of a follow-up: what was given before, with more added or with corrections."""

from collections.abc import Mapping
from dataclasses import replace

from casebase.changed import changed
from casebase.errors import InputError
from casebase.inspection import joined
from casebase.model import (
    CODES,
    MEASUREMENTS,
    SIGNALS,
    TEXT,
    VELOCITY,
    Case,
    Evidence,
    Observation,
    name_key,
    spelling_key,
)
from casebase.names import GEOMETRY, OF_SENSOR, RECORDING_DETAILS, Names, is_order
from casebase.store.changes import now
from casebase.store.investigations import queries_of
from casebase.store.queries import KeptQuery, get_query, query_of
from cbr.engine.open_base import OpenBase
from cbr.engine.typed_names import read_evidence

Fields = Mapping[str, object]
_SENSED = {*SIGNALS, VELOCITY, "inspection"}
_OF_SENSED = {*_SENSED, *OF_SENSOR, *RECORDING_DETAILS, *GEOMETRY, "point", "rpm", "sheet"}


def asked(
    base: OpenBase, fields: Fields, after: str | None, correct: bool = False
) -> tuple[Evidence, KeptQuery | None]:
    """The evidence of a query, and the one that it follows: the latest of `after`'s thread."""
    if not after:
        if correct:
            raise InputError("Name the query whose evidence is to be corrected.")
        return read_evidence(base, fields), None
    earlier = queries_of(base.store, get_query(base.store, after).investigation)[-1]
    if correct:
        return _corrected(base, earlier.given, fields), earlier
    return _added(base, earlier, fields), earlier


def asked_before(base: OpenBase, evidence: Evidence) -> KeptQuery | None:
    """This author's query of today with the very same evidence, if it has no finding yet.

    A form that is sent again, after Back or a lost reply, is not a second fault.
    """
    earlier = (found := query_of(base.store, evidence)) and get_query(base.store, found)
    if earlier and (earlier.author, earlier.at[:10]) == (base.author, now()[:10]):
        return earlier if earlier.is_work and earlier.case_id is None else None
    return None


def _corrected(base: OpenBase, before: Evidence, fields: Fields) -> Evidence:
    """Each field takes the place of the earlier one, and an empty one clears it."""
    types = base.measurement_types()
    return changed(Case(before, ""), fields, base.attach, types, solved=False).evidence


def _added(base: OpenBase, earlier: KeptQuery, fields: Fields) -> Evidence:
    """Codes and words join the earlier ones. So does a signal, unless it is of the same place."""
    evidence = earlier.given
    fields = {name: value for name, value in fields.items() if value not in (None, "", [])}
    names = Names(base.measurement_types(), ["field:inspection"])
    meant = {name: names.slot(name).name for name in fields}
    said = {name: fields.pop(name) for name in meant if meant[name] in (CODES, TEXT)}
    if not _SENSED.isdisjoint(meant.values()):
        own = [name for name in meant if meant[name] in _OF_SENSED or is_order(meant[name])]
        new = read_evidence(base, {name: fields.pop(name) for name in own})
        evidence = _with_sensed(evidence, new, same_day=earlier.at[:10] == now()[:10])
    evidence = _corrected(base, evidence, fields) if fields else evidence
    return _with_said(evidence, read_evidence(base, said))


def _with_said(before: Evidence, new: Evidence) -> Evidence:
    """What is typed again counts once."""
    codes = (*before.codes, *(code for code in new.codes if code not in before.codes))
    if new.codes[: len(before.codes)] == before.codes:
        codes = new.codes  # an alarm log may repeat a code
    old, more = before.text or "", new.text or ""
    if spelling_key(more) in map(spelling_key, (old, "", *old.splitlines())):
        text = old
    else:
        text = more if more.casefold().startswith(old.casefold()) else f"{old}\n{more}"
    return replace(before, codes=codes, text=text or None)


def _with_sensed(before: Evidence, new: Evidence, same_day: bool) -> Evidence:
    """Nothing that describes an old file, such as its channel, passes to a new one."""
    old = [before.at(each) for each in before.observations]
    rows = [_placed(new.at(each), old, before) for each in new.observations]
    taken = set(map(_place, rows))
    kept = [row for row in old if _place(row) not in taken or not row.signals]
    retaken = len(kept) < len(old)
    kept = [_without_level(row) if _place(row) in taken else row for row in kept]
    speed = next((row.rpm for row in rows if row.rpm), before.rpm)
    kept = [row if row.signals else replace(row, rpm=speed, orders={}) for row in kept]
    return replace(
        joined([*(row for row in kept if row.observations), *rows]),
        machine=before.machine,
        machine_type=before.machine_type,
        line_frequency=before.line_frequency,
        poles=before.poles,
        date=None if retaken and not same_day else before.date,
    )


def _placed(row: Evidence, old: list[Evidence], before: Evidence) -> Evidence:
    """Without a place of its own, it is where the only earlier one of its kind was."""
    [seen] = row.observations
    point = row.point or before.point
    there = [each for each in old if name_key(each.point) == name_key(point)]
    alike = [each.observations[0] for each in there if each.observations[0].kind == seen.kind]
    direction = seen.direction or (alike[0].direction if len(alike) == 1 else None)
    bearing, orders = seen.bearing, row.orders
    if (signal := next((each for each in there if each.signals), None)) and not (bearing or orders):
        bearing, orders = signal.observations[0].bearing, signal.orders
    return Evidence(
        observations=[Observation(seen.kind, seen.content, direction=direction, bearing=bearing)],
        point=point,
        rpm=row.rpm or (signal or before).rpm,
        orders=orders,
    )


def _place(row: Evidence) -> tuple[str, str, str | None]:
    [seen] = row.observations
    return seen.kind, name_key(row.point), seen.direction


def _without_level(row: Evidence) -> Evidence:
    rest = {name: value for name, value in row.measurements.items() if name != VELOCITY}
    return replace(row, measurements=rest) if row.observations[0].kind == MEASUREMENTS else row
