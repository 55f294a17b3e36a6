"""Two people's edits of one case, merged: as it was read, as it was saved since, and as typed.

Where both changed one field differently, nothing is guessed: the later editor chooses.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from casebase.cells.text import quoted
from casebase.errors import ConflictError
from casebase.model import MEASUREMENTS, TEXT, Case
from casebase.names import RECORDING_DETAILS, numbered
from casebase.store.case_cells import REPAIRS, Cells, Place, field_of, is_of_place, shown
from casebase.store.cases import stored_row
from casebase.store.connection import Store
from casebase.store.merging import Merge, Triple, at_place, lined_up, same
from casebase.store.origins import versions
from casebase.store.rows import case_from_row, case_row

Choice = Literal["theirs", "yours", "both"]


@dataclass(frozen=True)
class Clash:
    """`both` says whether the two values can stand side by side."""

    field: str
    theirs: str
    yours: str
    both: bool


@dataclass(frozen=True)
class Choices:
    """By field, for the clashes with one revision. They say nothing of a later one's."""

    revision: int
    chosen: Mapping[str, Choice]


class ClashError(ConflictError):
    """`revision` is that of the case which holds their values."""

    def __init__(self, saved: Case, clashes: list[Clash]) -> None:
        theirs = (f"{c.field} is now {quoted(c.theirs) if c.theirs else 'empty'}" for c in clashes)
        super().__init__(
            f"Case {saved.id} was changed by someone else meanwhile: {'; '.join(theirs)}. Nothing"
            f" was saved. To replace that, edit revision {saved.revision}."
        )
        self.revision, self.clashes = saved.revision, clashes


def case_at(store: Store, case_id: int, revision: int) -> Case:
    """A case as it was at one of its revisions."""
    with store.reading():
        row = stored_row(store, case_id)
        if revision == row["revision"]:
            return case_from_row(store, row)
        earlier = [version for _, version in versions(store, row)[:-1]]
    # A change that wrote the case twice counted two revisions, and logged one version.
    unlogged = row["revision"] - 1 - len(earlier)
    fitting = earlier[max(0, revision - 1 - unlogged) : max(0, revision)]
    if not fitting or any(each != fitting[0] for each in fitting):
        raise ConflictError(
            f"Case {case_id} was changed by someone else meanwhile, and is at revision"
            f" {row['revision']}. Look at it again."
        )
    return case_from_row(store, row | fitting[0] | {"revision": revision})


def merged_edit(
    store: Store, read: Case, saved: Case, typed: Case, choices: Choices | None
) -> Case:
    """`saved` with what `typed` changed."""
    merge = _EditMerge(
        choices=choices.chosen if choices and choices.revision == saved.revision else {}
    )
    row = merge.case(*map(case_row, (read, saved, typed)))
    if merge.open:
        raise ClashError(saved, merge.open)
    case = case_from_row(
        store, row | {"uuid": saved.uuid, "id": saved.id, "revision": saved.revision}
    )
    unstored = {file: file for file in typed.evidence.attachments}
    observations = tuple(
        each.with_attachment(unstored.get(file, file)) if (file := each.attachment) else each
        for each in case.evidence.observations
    )
    return replace(case, evidence=replace(case.evidence, observations=observations))


@dataclass
class _EditMerge(Merge):
    choices: Mapping[str, Choice] = field(default_factory=dict)
    open: list[Clash] = field(default_factory=list)

    def _kept(self, name: str, triple: tuple[Any, Any, Any], both: bool = False) -> list[Any]:
        """Of three versions of one value: the one that stands, or both."""
        old, saved, typed = triple
        if typed in (old, saved):
            return [saved]
        if saved == old:
            return [typed]
        both = bool(both and saved and typed)
        choice = self.choices.get(name)
        if choice is None or (choice == "both" and not both):
            self.open.append(Clash(name, _text(saved), _text(typed), both))
        return (
            [saved, typed] if choice == "both" and both else [typed if choice == "yours" else saved]
        )

    def _cells(self, triple: Triple, number: int = 1, at: str = "") -> Cells:
        cells = {}
        for name in triple[1] | triple[2]:
            old, saved, typed = (each.get(name) for each in triple)
            title = (
                numbered(field_of(name), number).removeprefix("meta:").removeprefix("measurement:")
            )
            typed = saved if same(name, saved, typed) else typed
            value, *more = self._kept(title + at, (old, saved, typed), both=name == "notes")
            if value is not None:
                cells[name] = _joined(old, value, *more) if more else value
        return cells

    def _findings(self, triples: Iterable[Triple]) -> list[Cells]:
        findings = []
        for number, triple in enumerate(triples, 1):
            old, saved, typed = triple
            is_one = old or same("diagnosis", saved.get("diagnosis"), typed.get("diagnosis"))
            if saved and typed and is_one:
                findings.append(self._finding(triple, number))
            else:
                findings += self._kept(numbered("diagnosis", number), triple, both=not old)
        return findings

    def _attempts(self, *sides: list[Cells], number: int) -> list[Cells]:
        """An outcome is never parted from its repair."""
        triples, attempts = list(lined_up("repair", *sides)), []
        for count, triple in enumerate(triples, 1):
            name = "repair" if count == len(triples) else f"earlier_repair_{count}"
            are_two = triple[1].get("repair") != triple[2].get("repair")
            attempts += self._kept(numbered(name, number), triple, both=are_two)
        return list(filter(None, attempts))

    def _observation(self, triple: Triple, place: Place) -> Cells:
        kind, at = place[0], at_place(place)
        if kind == MEASUREMENTS:  # what is left of them stays where it was measured
            where = {name: value for name, value in triple[0].items() if is_of_place(name)}
            return self._cells((triple[0], triple[1] or where, triple[2] or where), at=at)
        if triple[0].get(kind) == triple[1].get(kind) == triple[2].get(kind):
            return self._cells(triple, at=at)
        # How to read one file is no use for another, so an observation is chosen whole.
        kept, *more = self._kept(kind + at, triple, both=kind == TEXT)
        if more:
            words = [each.get(kind, {}).get("data") for each in triple]
            kept = kept | {kind: kept[kind] | {"data": _joined(*words)}}
        return dict(kept)


def _joined(old: str | None, saved: str, typed: str) -> str:
    """What both kept at the start is said once."""
    if old and saved.startswith(old) and typed.startswith(old):
        typed = typed.removeprefix(old).strip()
    return f"{saved}\n{typed}"


def _text(value: object) -> str:
    """Of a cell, or of the cells of an attempt, a finding or an observation."""
    if not isinstance(value, dict):
        return shown(value)
    contents = [shown(each) for each in value.values() if isinstance(each, dict)]
    main = [*contents, *(value[name] for name in ("diagnosis", "repair") if name in value)]
    details = [
        value[name]
        for name in ("outcome", "severity", "component", "finding_point")
        if name in value
    ]
    details += [
        f"{name} {shown(value[name])}" for name in (*RECORDING_DETAILS, "sheet") if name in value
    ]
    details += map(_text, value.get(REPAIRS, ()))
    return " ".join(main) + (f" ({'; '.join(details)})" if details else "")
