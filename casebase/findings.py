"""A case's findings from numbered fields (`diagnosis`, `diagnosis_2`, …), and back."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from casebase.cells.text import quoted
from casebase.errors import InputError
from casebase.model import Case, Finding, Repair, diagnosis_key, name_key, spelling_key
from casebase.names import EARLIER_ATTEMPT, OF_FINDING, finding_part, numbered

SUGGESTED = "suggested"  # in the `meta` of a case whose cause was a suggestion


def findings_from(values: Mapping[str, Any], meta: dict[str, str]) -> tuple[Finding, ...]:
    """Never empty: where no diagnosis is given, the only finding has none."""
    parts: dict[int, dict[str, Any]] = {}
    for field, value in values.items():
        if part := finding_part(field):
            parts.setdefault(part[1], {})[part[0]] = value
    found = []
    for number, own in sorted(parts.items()):
        if "diagnosis" not in own and (number > 1 or len(parts) > 1):
            raise InputError(
                f"{numbered(next(iter(own)), number)} belongs to {numbered('diagnosis', number)},"
                " which is empty. Fill that in, or clear this."
            )
        earlier = {int(name[2]) for name in map(EARLIER_ATTEMPT.fullmatch, own) if name}
        found.append(finding_of(own, meta, number, sorted(earlier)))
    return merged(found) or (Finding(""),)


def finding_of(
    values: Mapping[str, Any], meta: dict[str, str], number: int = 1, earlier: Iterable[int] = ()
) -> Finding:
    """From fields without numbers. An outcome that has no repair goes to `meta`."""
    get = values.get
    attempts = [(f"earlier_repair_{n}", f"earlier_outcome_{n}") for n in earlier]
    repairs = []
    for action, outcome in (*attempts, ("repair", "outcome")):
        if action in values:
            repairs.append(Repair(values[action], get(outcome)))
        elif outcome in values:
            meta[numbered(outcome, number)] = values[outcome]
    details = get("severity"), get("component"), get("finding_point")
    return Finding(get("diagnosis", ""), *details, tuple(repairs))


def finding_fields(findings: Iterable[Finding]) -> dict[str, object]:
    """`repair` and `outcome` are those of the last attempt."""
    fields: dict[str, object] = {}
    for number, found in enumerate(findings, 1):
        own = {name: getattr(found, name) for name in ("diagnosis", "severity", "component")}
        own["finding_point"] = found.point
        for count, attempt in enumerate(found.repairs, 1):
            name = "{}" if count == len(found.repairs) else f"earlier_{{}}_{count}"
            own |= {name.format("repair"): attempt.action, name.format("outcome"): attempt.outcome}
        fields |= {numbered(name, number): value for name, value in own.items()}
    return fields


def listed_findings(findings: Sequence[object]) -> dict[str, object]:
    """Numbered fields from findings as `list --json` gives them, each with all its `repairs`."""
    fields: dict[str, object] = {}
    for number, found in enumerate(findings, 1):
        own = _with_keys(
            found, "diagnosis", "severity", "component", "point", "repair", "outcome", "repairs"
        )
        own["finding_point"] = own.pop("point", None)
        last = {name: own.pop(name, None) for name in ("repair", "outcome")}
        if not isinstance(attempts := own.pop("repairs", [last]), list):
            raise InputError("findings: repairs is a list, with an object for each attempt.")
        for count, attempt in enumerate(attempts, 1):
            parts = _with_keys(attempt, "repair", "outcome")
            if parts.get("outcome") and not parts.get("repair"):
                raise InputError("An outcome belongs to a repair. Say which repair was made.")
            own |= {f"earlier_{name}_{count}": value for name, value in parts.items()}
        fields |= {f"field:{numbered(name, number)}": value for name, value in own.items()}
    return fields


def _with_keys(given: object, *keys: str) -> dict[str, object]:
    if not isinstance(given, Mapping) or given.keys() - keys:
        raise InputError(f"findings: give an object with any of {', '.join(keys)}.")
    return dict(given)


def by_position(fields: Mapping[str, object], count: int = 1) -> list[dict[str, object]]:
    """The fields of each finding, from a list under each name, or from one value for one finding.

    Without a diagnosis, the lists are for `count` findings.
    """
    lists = {
        name: list(value) if isinstance(value, list | tuple) else [value]
        for name, value in fields.items()
        if name in OF_FINDING and value not in (None, [], ())
    }
    count = len(lists.get("diagnosis", ())) or count
    for name, values in lists.items():
        if len(values) != count:
            given = "once" if len(values) == 1 else f"{len(values)} times"
            raise InputError(
                f"{name.removeprefix('finding_')} is given {given} for {count}"
                f" diagnos{'i' if count == 1 else 'e'}s. Give one for each diagnosis, in the"
                ' same order, and "" where there is none.'
            )
    return [{name: values[at] for name, values in lists.items()} for at in range(count)]


def identity(finding: Finding) -> tuple[str, str]:
    return diagnosis_key(finding.diagnosis), name_key(finding.point)


def merged(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The same diagnosis twice at one point is one finding, with all that was said of it."""
    found: dict[tuple[str, str], Finding] = {}
    for each in findings:
        key = identity(each)
        found[key] = _both(found[key], each) if key in found else each
    return tuple(found.values())


def _both(first: Finding, other: Finding) -> Finding:
    repairs = list(first.repairs)
    for attempt in other.repairs:
        for at, known in enumerate(repairs):
            agree = None in (known.outcome, attempt.outcome) or known.outcome == attempt.outcome
            if agree and spelling_key(known.action) == spelling_key(attempt.action):
                repairs[at] = Repair(known.action, known.outcome or attempt.outcome)
                break
        else:
            repairs.append(attempt)
    return replace(
        first,
        severity=all_said([*(first.severity or "").split("; "), other.severity]),
        component=all_said([*(first.component or "").split("; "), other.component]),
        repairs=tuple(repairs),
    )


def all_said(texts: Iterable[str | None]) -> str | None:
    """Each different text, once."""
    distinct: dict[str, str] = {}
    for text in filter(None, texts):
        distinct.setdefault(spelling_key(text), text)
    return "; ".join(distinct.values()) or None


def is_suggested(diagnosis: str | None, suggestion: str | None) -> bool:
    """`suggestion` is the case's SUGGESTED, such as "worn seal (93%)"."""
    return bool(diagnosis and suggestion and suggestion.startswith(f"{diagnosis} ("))


def diagnoses_of(case: Case) -> str:
    """For people: "misalignment + outer race at PDE"."""
    return " + ".join(map(diagnosis_at, case.findings))


def diagnosis_at(finding: Finding) -> str:
    return f"{finding.diagnosis} at {finding.point}" if finding.point else finding.diagnosis


def check_findings(findings: Sequence[Finding], healthy: Container[str]) -> None:
    """Refuse a healthy diagnosis beside a fault."""
    if len(findings) > 1:
        named = {each.diagnosis in healthy: each.diagnosis for each in findings}
        if len(named) > 1:
            raise InputError(
                f"{quoted(named[True])} means that nothing is wrong, so it cannot stand beside"
                f" {quoted(named[False])}. Leave one out."
            )
