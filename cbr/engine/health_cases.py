"""The cases behind each finding of a health report, a page at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Literal

from casebase.model import Case
from casebase.store.cases import get_cases
from cbr import wording
from cbr.engine.base import Base
from cbr.engine.health import Health

Kind = Literal["mislabelled", "conflicts", "duplicates", "too_few", "pivotal"]


@dataclass(frozen=True)
class Flagged:
    case: Case  # as it is now
    remark: str | None


@dataclass(frozen=True)
class Group:
    title: str | None
    cases: list[Flagged]


@dataclass(frozen=True)
class FlaggedPage:
    findings: int
    total: int  # of cases
    groups: list[Group]


def flagged_cases(base: Base, health: Health, kind: Kind, page: int, size: int) -> FlaggedPage:
    """A long group goes on on the next page."""
    found = list(_findings(health, kind))
    rows = ((at, *each) for at, (_, remarks) in enumerate(found) for each in remarks.items())
    shown = list(islice(rows, (page - 1) * size, page * size))
    cases = {case.id: case for case in get_cases(base.store, {row[1] for row in shown})}
    groups = [
        # A purged case is gone altogether.
        Group(found[at][0], [Flagged(cases[key], note) for _, key, note in its if key in cases])
        for at, its in groupby(shown, key=lambda row: row[0])
    ]
    return FlaggedPage(len(found), sum(len(remarks) for _, remarks in found), groups)


def _findings(health: Health, kind: Kind) -> Iterator[tuple[str | None, dict[int, str | None]]]:
    if kind == "mislabelled":
        for each in health.mislabelled:
            remark = f"Similar cases say {each.suggested} ({wording.percent(each.support)})"
            yield None, {each.id: remark}
    elif kind == "conflicts":
        for conflict in sorted(health.conflicts, key=lambda each: each.only_spelling):
            title = "Identical evidence" if conflict.identical else "Very similar evidence"
            title += ", perhaps one diagnosis in two spellings" * conflict.only_spelling
            odd = dict.fromkeys(conflict.odd, "At odds with the cases around them")
            yield title, {at: odd.get(at) for at in (*odd, *conflict.ids)}
    else:
        for cases in getattr(health, kind):
            yield cases.diagnosis, dict.fromkeys(cases.ids)
