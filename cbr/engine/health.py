"""The health report of a base."""

from collections import Counter
from dataclasses import dataclass, field, replace

from casebase.inspection import rows_of
from casebase.store.cases import get_cases
from cbr.engine.base import Base
from cbr.engine.grouping import proposed_groups
from cbr.engine.judging import judging_method
from cbr.engine.uncompared import caveats, partly_compared
from cbr.retain import findings
from cbr.retain.case_map import CaseMap, case_map
from cbr.retain.findings import Cases, Conflict, Confusion, Spellings, Suspect
from cbr.retain.graph import NeighbourGraph
from cbr.retain.suspects import judge


@dataclass(frozen=True)
class Health:
    states: dict[str, int]  # how many cases are active, retired and in review
    spellings: list[Spellings]
    too_few: list[Cases]
    duplicates: list[Cases] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    mislabelled: list[Suspect] = field(default_factory=list)
    confusable: list[Confusion] = field(default_factory=list)
    pivotal: list[Cases] = field(default_factory=list)
    map: CaseMap | None = None  # for `cbr.plots.som_map`; None without active cases
    without_cause: int = 0  # of the active cases
    caveats: list[str] = field(default_factory=list)

    @property
    def may_vouch(self) -> bool:
        """Whether to offer a pin for the mislabelled: not for one that its look-alike refutes."""
        odd = {case_id for each in self.conflicts for case_id in each.odd}
        return odd.isdisjoint(each.id for each in self.mislabelled)


def health_report(base: Base) -> Health:
    """Changes nothing. Asks about every case, and learns the similarity several times over."""
    stored = base.library()
    counts = Counter(stored["state"].tolist())
    states = {state: counts[state] for state in ("active", "retired", "review")}
    library = stored.take(stored.trusted)
    without_cause = int(stored.without_cause.sum())
    spellings, too_few = proposed_groups(base), findings.too_few(library)
    if not library.active.any():
        return Health(states, spellings, too_few, without_cause=without_cause)
    graph = NeighbourGraph.of(judging_method(base, library), library, base.progress)
    partly = partly_compared(base)
    verdicts, whole = judge(graph), set(partly).isdisjoint
    # Two spellings of one diagnosis are no wrong label, confusion or gap.
    kept = {name: each.into for each in spellings if each.field != "repair" for name in each.counts}

    def differ(*names: str) -> bool:
        return len({kept.get(name, name) for name in names}) > 1

    return Health(
        states,
        spellings,
        too_few,
        [
            same
            for each in findings.duplicates(graph)
            if whole(each.ids)
            for same in _row_for_row(base, each)
        ],
        [
            replace(each, only_spelling=not differ(*each.diagnoses))
            for each in findings.conflicts(graph, verdicts)
            if whole(each.ids)
        ],
        [s for s in findings.mislabelled(library, verdicts) if differ(s.diagnosis, s.suggested)],
        [each for each in findings.confusable(library, verdicts) if differ(*each.diagnoses)],
        [each for each in findings.pivotal(graph, verdicts) if each.diagnosis not in kept],
        case_map(graph),
        without_cause,
        caveats(partly),
    )


def _row_for_row(base: Base, alike: Cases) -> list[Cases]:
    """Inspections whose features agree are duplicates only if they agree at every point."""
    groups: dict[str, list[int]] = {}
    for case in get_cases(base.store, alike.ids):
        rows = rows_of(case.evidence)
        seen = sorted(repr((row.point, row.observations)) for row in rows) if rows[1:] else ()
        groups.setdefault("".join(seen), []).append(case.id)
    return [Cases(alike.diagnosis, ids) for ids in groups.values() if ids[1:]]
