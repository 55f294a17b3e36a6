"""A case as named values, from which `fields.case_from` makes it again."""

from collections.abc import Mapping
from itertools import groupby
from operator import attrgetter

from casebase.cells.numbers import to_number
from casebase.fields import list_text
from casebase.findings import finding_fields
from casebase.further import further_fields
from casebase.kinds import BUILT_IN
from casebase.model import (
    CODES,
    MEASUREMENTS,
    VELOCITY,
    Case,
    Evidence,
    Observation,
    spelling_key,
)
from casebase.names import (
    OF_SENSOR,
    REGISTERED,
    Names,
)
from casebase.sensor import SENSED, fit_one_row, sensor_fields

_OF_MACHINE = ("machine", "machine_type", "point", "rpm", "line_frequency", "poles")


def fields_of(case: Case) -> dict[str, object]:
    """The fields that are present. `repair` and `outcome` are those of the last attempt."""
    fields = prefixed_fields(case)
    titles = plain_titles({name: needs_prefix(name, value) for name, value in fields.items()})
    return {titles[name]: value for name, value in fields.items()}


def needs_prefix(name: str, value: object) -> bool:
    """Whether a category would be taken for a number, or a signed velocity for a level."""
    if name == f"number:{VELOCITY}":
        return isinstance(value, int | float) and value < 0
    return name.startswith("category:") and to_number(str(value)) is not None


def plain_titles(prefixed: Mapping[str, bool]) -> dict[str, str]:
    """For names from `prefixed_fields`, each with whether it needs its prefix: what to write."""
    names = Names({}, prefixed)
    measured = {
        spelling_key(s.name)
        for s in map(names.slot, prefixed)
        if s.role == "measurement" and s.stated
    }
    titles = {}
    for name, needed in prefixed.items():
        if ":" in name and not name.startswith("order_"):
            bare = without_prefix(name, names)
            titles[name] = name if needed or bare in prefixed else bare
        else:
            in_doubt = name in OF_SENSOR and name in measured
            titles[name] = f"field:{name}" if in_doubt or names.slot(name).role != "field" else name
    return titles


def without_prefix(name: str, names: Names | None = None) -> str:
    """The name without `number:`, `category:` or `meta:`, if it means the same then."""
    names = names or Names({})
    slot = names.slot(name)
    plain = names.slot(slot.name)
    return slot.name if plain[:2] == slot[:2] and plain.type in (None, slot.type) else name


def prefixed_fields(case: Case, own_kinds: Mapping[str, type] = REGISTERED) -> dict[str, object]:
    """As `fields_of`, with the kind of each name that is not a fixed field in front of it."""
    evidence, meta = case.evidence, dict(case.meta)
    fields: dict[str, object] = {"id": case.key, "inspection": meta.pop("inspection", None)}
    fields |= finding_fields(case.findings) | {"source": case.source, "notes": case.notes}
    fields |= {field: getattr(evidence, field) for field in (*_OF_MACHINE, "date")}
    plain, further = _split(evidence, {**BUILT_IN, **own_kinds})
    contents = {each.kind: each.content for each in plain}
    measurements = contents.pop(MEASUREMENTS, {})
    fields |= contents | {CODES: list_text(contents.get(CODES, ()), " ")} | evidence.orders
    fields |= (sensor := sensor_fields(plain))
    fields["sheet"] = next((file.sheet for each in plain if (file := each.attachment)), None)
    fields["channel_names"] = list_text(sensor.get("channel_names", ()), ";")
    for name, value in measurements.items():
        fields[f"{'category' if isinstance(value, str) else 'number'}:{name}"] = value
    fields |= further_fields(further)
    fields |= {f"meta:{name}": value for name, value in meta.items()}
    fields |= {
        "case_uuid": case.uuid,
        "case_state": None if case.state == "active" else case.state,
        "case_state_reason": case.state_reason,
        "case_pinned": case.pinned or None,
        "case_simulated": case.simulated or None,
    }
    return {name: value for name, value in fields.items() if value is not None and value != ""}


def _split(
    evidence: Evidence, types: Mapping[str, type]
) -> tuple[list[Observation], list[Observation]]:
    """The observations that the fields of one row can hold, and the others."""
    plain: list[Observation] = []
    further: list[Observation] = []
    for _, observations in groupby(evidence.observations, attrgetter("kind")):
        first, *others = observations
        fits = isinstance(first.content, types.get(first.kind, ())) and first.content
        if fits and first.kind in SENSED:
            fits = fit_one_row([*(each for each in plain if each.kind in SENSED), first])
        else:
            fits = fits and first == Observation(first.kind, first.content)
        sheets = {file.sheet for each in (*plain, first) if (file := each.attachment)}
        fits = fits and len(sheets) < 2
        (plain if fits else further).append(first)
        further += others
    return plain, further
