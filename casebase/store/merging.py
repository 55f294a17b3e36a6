"""A three-way merge of a case, cell by cell: its row then, the case now, and its row now.

Only what the table changed is changed. Where both sides changed a cell, the base's value stays.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from casebase.findings import SUGGESTED, is_suggested
from casebase.model import MEASUREMENTS, diagnosis_key, name_key, spelling_key
from casebase.names import numbered
from casebase.store.case_cells import (
    REPAIRS,
    CaseCells,
    Cells,
    Place,
    field_of,
    has_places,
    is_of_place,
    shown,
)
from casebase.store.columns import Row

Gives = Callable[[str], bool]  # whether the table has a column for the cell of this name
Clash = tuple[str, str, str]  # a cell's name, and its values in the base and in the table
Triple = tuple[Cells, Cells, Cells]  # before, in the base, in the table; empty where absent


def merged(before: Row, ours: Row, theirs: Row) -> tuple[Row, list[Clash]]:
    """`theirs` is from `completed`."""
    merge = Merge()
    return merge.case(before, ours, theirs), merge.clashes


def completed(before: Row, theirs: Row, gives: Gives, frozen: Collection[str] = ()) -> Row:
    """A table's row, with the cells that it has no column for, and the `frozen`, as they were."""
    return Merge(gives, frozen).case(before, before, theirs) if before else theirs


def differences(one: Row, other: Row) -> set[tuple[object, str]]:
    """The cells in which two versions differ."""
    first, second = CaseCells.of(one).flat(), CaseCells.of(other).flat()
    return {at for at in first | second if not same(at[1], first.get(at), second.get(at))}


@dataclass
class Merge:
    gives: Gives = lambda _: True
    frozen: Collection[str] = ()
    clashes: list[Clash] = field(default_factory=list)

    def case(self, *rows: Row) -> Row:
        by_place = has_places(rows)
        before, ours, theirs = (CaseCells.of(row, by_place) for row in rows)
        _drop_outdated_suggestion(before, ours, theirs)
        own = self._cells((before.own, ours.own, theirs.own))
        triples = lined_up("diagnosis", before.findings, ours.findings, theirs.findings)
        findings = self._findings(triples)
        findings = [each for each in findings if "diagnosis" in each] or findings[:1]
        observations = {}
        for place in ours.observations | theirs.observations:
            old, mine, new = (each.observations.get(place, {}) for each in (before, ours, theirs))
            observations[place] = cells = self._observation((old, mine, new), place)
            if place[1] and place[1] != name_key(own.get("point")):  # it no longer shares that
                points = [cells.get("point"), *(row.get("point") for row in rows), place[1]]
                cells["point"] = next(each for each in points if name_key(each) == place[1])
        return CaseCells(own, _distinct(findings), observations).row()

    def _cells(self, triple: Triple, number: int = 1, at: str = "") -> Cells:
        before, ours, theirs = triple
        cells = {}
        for name in ours | theirs:
            old, mine, new = before.get(name), ours.get(name), theirs.get(name)
            title = numbered(field_of(name), number)
            if title in self.frozen or (new is None and not self.gives(title)):
                new = old
            if not (same(name, new, old) or same(name, new, mine)):
                if same(name, mine, old):
                    mine = new
                else:
                    self._clash(title + at, mine, new)
            if mine is not None:
                cells[name] = mine
        return cells

    def _clash(self, name: str, ours: object, theirs: object) -> None:
        plain = name.removeprefix("meta:").removeprefix("measurement:")
        self.clashes.append((plain, shown(ours), shown(theirs)))

    def _findings(self, triples: Iterable[Triple]) -> list[Cells]:
        return [self._finding(each, number) for number, each in enumerate(triples, 1)]

    def _finding(self, triple: Triple, number: int) -> Cells:
        before, ours, theirs = triple
        if before and ours and not theirs and before != ours:
            self._clash(numbered("diagnosis", number), ours.get("diagnosis"), None)
            return ours
        old, mine, new = ({k: v for k, v in each.items() if k != REPAIRS} for each in triple)
        attempts = self._attempts(*(each.get(REPAIRS, []) for each in triple), number=number)
        return self._cells((old, mine, new), number) | {REPAIRS: attempts}

    def _attempts(self, *sides: list[Cells], number: int) -> list[Cells]:
        before, ours, theirs = sides
        # A table without columns for earlier attempts speaks of the last.
        has_earlier = self.gives(numbered("earlier_repair_1", number))
        theirs = theirs if has_earlier or not theirs else [*before[: -len(theirs)], *theirs]
        attempts = []
        for old, mine, new in lined_up("repair", before, ours, theirs):
            renamed = old and not same("repair", old.get("repair"), new.get("repair"))
            judged = renamed and _was_judged(old, mine, new)
            if judged and mine["outcome"] == "not-fixed" and new and len(ours) == len(before):
                attempts += [mine, new]  # it failed, and the table has the next attempt
                continue
            if judged or (renamed and len(ours) > len(before)):  # the base has gone on with it
                if new or not theirs:
                    self._clash(
                        numbered("repair", number), ours[-1].get("repair"), new.get("repair")
                    )
                attempts.append(mine)
                continue
            cells = self._cells((old, mine, new), number)
            if not old and new.get("repair") not in (None, cells.get("repair")):
                cells = mine  # the table's outcome is that of another repair
            attempts.append(cells)
        return list(filter(None, attempts))

    def _observation(self, triple: Triple, place: Place) -> Cells:
        kind, _, direction, _ = place
        at = at_place(place)
        old, mine, new = (each.get(kind) for each in triple)
        if kind != MEASUREMENTS and len({repr(old), repr(mine), repr(new)}) == 3:
            self._clash(kind + at, mine, new)  # how to read the table's file is no use for ours
            return dict(triple[1])
        cells = self._cells(triple, at=at)
        # What is left of an observation stays where it was measured.
        if not triple[2]:
            cells = {k: v for k, v in triple[1].items() if is_of_place(k)} | cells
        return cells | ({"direction": direction} if direction else {})


def at_place(place: Place) -> str:
    where = " ".join(filter(None, (place[1].upper(), place[2])))
    return f" at {where}" if where else ""


def _was_judged(old: Cells, mine: Cells, new: Cells) -> bool:
    """Whether only the base has given the old repair this outcome."""
    others = None, old.get("outcome"), new.get("outcome")
    return mine.get("repair") == old.get("repair") and mine.get("outcome") not in others


def _drop_outdated_suggestion(before: CaseCells, ours: CaseCells, theirs: CaseCells) -> None:
    """A cause that somebody found goes before one that was only suggested."""
    old, mine, new = ((each.findings or [{}])[0] for each in (before, ours, theirs))
    suggested = is_suggested(mine.get("diagnosis"), ours.own.get(f"meta:{SUGGESTED}"))
    if suggested and "diagnosis" in new and "diagnosis" not in old:
        del mine["diagnosis"], ours.own[f"meta:{SUGGESTED}"]


def lined_up(name: str, *sides: list[Cells]) -> Iterator[Triple]:
    """Findings or attempts that stand for one another: by `name`, and the rest in their order."""
    before, ours, theirs = sides
    to_ours = _paired(name, dict(enumerate(before)), dict(enumerate(ours)))
    new_ours = {at: each for at, each in enumerate(ours) if at not in to_ours.values()}
    # What both sides added is no renaming of something that was there.
    known = {spelling_key(each.get(name, "")) for each in before}
    fresh = {at: e for at, e in enumerate(theirs) if spelling_key(e.get(name, "")) not in known}
    alike = _paired(name, new_ours, fresh, in_order=False)
    rest = {at: each for at, each in enumerate(theirs) if at not in alike.values()}
    to_theirs = _paired(name, dict(enumerate(before)), rest)
    new_theirs = {at: each for at, each in rest.items() if at not in to_theirs.values()}
    alike |= _paired(name, {at: e for at, e in new_ours.items() if at not in alike}, new_theirs)
    was = {at: old for old, at in to_ours.items()}
    for at, mine in enumerate(ours):
        partner = to_theirs.get(was[at]) if at in was else alike.get(at)
        yield before[was[at]] if at in was else {}, mine, {} if partner is None else theirs[partner]
    for old, at in to_theirs.items():
        if old not in to_ours:
            yield before[old], {}, theirs[at]
    yield from (({}, {}, each) for at, each in new_theirs.items() if at not in alike.values())


def _paired(
    name: str, ones: dict[int, Cells], others: dict[int, Cells], in_order: bool = True
) -> dict[int, int]:
    keys: list[Callable[[Cells], object]] = [
        lambda each: (spelling_key(each.get(name, "")), name_key(each.get("finding_point"))),
        lambda each: spelling_key(each.get(name, "")),
        lambda each: name_key(each.get("finding_point")),
        lambda _: None,
    ]
    pairs: dict[int, int] = {}
    for key in keys if in_order else keys[:2]:
        for at, one in ones.items():
            free = (to for to in others if to not in pairs.values() and key(others[to]) == key(one))
            if at not in pairs and (partner := next(free, None)) is not None:
                pairs[at] = partner
    return pairs


def _distinct(findings: Sequence[Cells]) -> list[Cells]:
    """The same diagnosis twice at one point is one finding."""
    found: dict[tuple[str, str], Cells] = {}
    for each in findings:
        key = diagnosis_key(each.get("diagnosis", "")), name_key(each.get("finding_point"))
        first = found.get(key, {REPAIRS: []})
        more = [attempt for attempt in each.get(REPAIRS, ()) if attempt not in first[REPAIRS]]
        found[key] = each | first | {REPAIRS: first[REPAIRS] + more}
    return list(found.values())


def same(name: str, one: Any, other: Any) -> bool:
    if name == "diagnosis" and one and other:
        return diagnosis_key(one) == diagnosis_key(other)
    return bool(one == other)
