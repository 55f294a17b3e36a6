"""The boxes of the forms that add and edit a case, and the fields that a sent one stands for."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from starlette.datastructures import FormData

from casebase.cells.text import cell_text, tidy
from casebase.errors import InputError
from casebase.model import Case, Finding, Repair
from casebase.names import STATUS, finding_part, is_file, is_order, numbered
from cbr.engine.listing import case_facts, inspection_rows

# Before the name of a box: tick to take that away; how to read the file that is sent in it.
REMOVE, WITH = "_remove:", "_with:"
SPARE_FINDINGS = 3
_OF_FINDING = {"diagnosis": "diagnosis", "severity": "severity", "component": "component"}
_OF_FINDING |= {"point": "finding_point"}


@dataclass(frozen=True)
class AttemptBoxes:
    repair: str
    outcome: str
    was: Repair | None
    is_latest: bool  # the one that "Repair" stands for


@dataclass(frozen=True)
class FindingBoxes:
    number: int
    was: Finding | None

    @property
    def names(self) -> dict[str, str]:
        return {part: numbered(field, self.number) for part, field in _OF_FINDING.items()}

    @property
    def attempts(self) -> list[AttemptBoxes]:
        """With an empty one at the end. After a failure that is the latest, so that typing the next
        repair cannot overwrite it."""
        made = self.was.repairs if self.was else ()
        latest = len(made) + (not made or made[-1].outcome == "not-fixed")
        boxes = []
        for at, attempt in enumerate([*made, None], 1):
            name = "{}" if at == latest else f"earlier_{{}}_{at}"
            repair, outcome = (
                numbered(name.format(it), self.number) for it in ("repair", "outcome")
            )
            boxes.append(AttemptBoxes(repair, outcome, attempt, at == latest))
        return boxes

    def values(self) -> dict[str, str]:
        values = {name: getattr(self.was, part, None) for part, name in self.names.items()}
        for each in self.attempts:
            values[each.repair] = each.was and each.was.action
            values[each.outcome] = each.was and each.was.outcome
        return {name: value or "" for name, value in values.items()}


@dataclass(frozen=True)
class Place:
    """The case itself, or a row of its inspection, whose boxes' names have a `prefix`."""

    prefix: str
    texts: dict[str, str]
    files: dict[str, str]  # their names, by kind

    @classmethod
    def of(cls, prefix: str, facts: Mapping[str, object]) -> "Place":
        said = {name: cell_text(value) for name, value in facts.items()}
        files = {name: said.pop(name) for name in list(said) if is_file(name)}
        return cls(prefix, said, files)


class CaseForm:
    """For the case as its editor read it, or for a new one."""

    def __init__(self, case: Case | None = None) -> None:
        found = case.findings if case else (None,)
        self.findings = [FindingBoxes(*each) for each in enumerate(found, 1)]
        self.spare = [FindingBoxes(len(found) + 1 + at, None) for at in range(SPARE_FINDINGS)]
        facts = case_facts(case) if case else []
        self.own = Place.of("", {k: v for k, v in facts if not (k in STATUS or finding_part(k))})
        rows = inspection_rows(case.evidence) if case else []
        self.rows = [Place.of(f"row:{at}:", row) for at, row in enumerate(rows, 1)]
        self.new_row = Place(f"row:{max(len(rows), 1) + 1}:", {}, {})
        self.values: dict[str, str] = {}
        for boxes in (*self.findings, *self.spare):
            self.values |= boxes.values()
        for place in (self.own, *self.rows):
            self.values |= {place.prefix + name: text for name, text in place.texts.items()}

    def fields(self, given: Mapping[str, object], form: FormData) -> dict[str, object]:
        """Only what differs from the boxes as they were shown."""
        fields = {
            name: value
            for name, value in given.items()
            if not isinstance(value, str) or tidy(value) != tidy(self.values.get(name, ""))
        }
        for name in [name for name in fields if self.rows and (name == "rpm" or is_order(name))]:
            shared = fields.pop(name)  # not by a row that has its own, as behind a gearbox
            fields = {
                row.prefix + name: shared for row in self.rows if name not in row.texts
            } | fields
        removed = set(prefixed(form, REMOVE))
        for name, text in prefixed(form, WITH).items():
            fields |= {name: text} if text.strip() else {}
        for name in removed:
            if finding_part(name) or isinstance(fields.get(name, ""), str):  # a new file replaces
                fields[name] = ""
        boxes = {name for each in (*self.findings, *self.spare) for name in each.values()}
        if boxes.isdisjoint(fields):
            return fields
        typed = {name: cell_text(fields.pop(name, self.values[name])).strip() for name in boxes}
        return fields | {"findings": list(self._findings(typed, removed))}

    def _findings(self, typed: Mapping[str, str], removed: Collection[str]) -> Iterator[object]:
        kept = [each for each in self.findings if each.names["diagnosis"] not in removed]
        kept += [each for each in self.spare if any(map(typed.get, each.values()))]
        for boxes in kept:
            found = {part: typed[name] for part, name in boxes.names.items()}
            if kept[1:] and not found["diagnosis"]:
                raise InputError(
                    f"Finding {boxes.number} has no diagnosis. Fill that in, or take it away."
                )
            # An emptied repair takes its outcome along. One that was never typed is missing.
            attempts = [each for each in boxes.attempts if typed[each.repair] or not each.was]
            repairs = [{"repair": typed[a.repair], "outcome": typed[a.outcome]} for a in attempts]
            yield found | {"repairs": repairs}


def prefixed(form: FormData, prefix: str) -> dict[str, str]:
    """The texts whose names begin so, by the rest of the name."""
    return {
        name.removeprefix(prefix): it
        for name, it in typing_of(form).items()
        if name.startswith(prefix)
    }


def typing_of(form: FormData) -> dict[str, str]:
    return {name: value for name, value in form.multi_items() if isinstance(value, str)}
