"""Pruning a base: a preview, and applying it."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from casebase.errors import ConflictError, InputError
from casebase.store.cases import stored_row
from casebase.store.queries import track_records
from cbr.engine.base import Base
from cbr.engine.judging import judging_method
from cbr.engine.uncompared import caveats, partly_compared
from cbr.retain.pruning import RULES, Retirement, retirements
from cbr.retain.trial import PruningTrial, pruned_with_trial

NOTABLE_LOSS = 0.02


@dataclass(frozen=True)
class Pruning:
    method: str
    as_of: int  # the last change that the preview saw
    active: int
    retire: list[Retirement]
    held_out: PruningTrial | None
    caveats: list[str] = field(default_factory=list)

    @property
    def kept(self) -> int:
        return self.active - len(self.retire)

    @property
    def warnings(self) -> list[str]:
        found = list(self.caveats)
        loss = self.held_out.before - self.held_out.after if self.held_out else 0
        if self.retire and self.held_out is None:
            found.append("No cases could be held out, so the effect on accuracy is unknown.")
        elif loss > NOTABLE_LOSS:
            found.append(f"This pruning costs about {100 * loss:.0f} points of accuracy.")
        return found


def preview_pruning(base: Base, rule: str) -> Pruning:
    """Changes nothing. Learns the similarity several times over."""
    if rule not in RULES:
        raise InputError(f"There is no pruning method {rule}. Choose from {', '.join(RULES)}.")
    as_of, records = base.last_change(), track_records(base.store)
    library, spared = base.library(), partly_compared(base)
    library = library.with_column("pinned", library["pinned"] | np.isin(library["id"], spared))
    library = library.take(library.trusted)
    method, prune = judging_method(base, library), partial(retirements, rule, records=records)
    retire, trial = pruned_with_trial(prune, method, library, base.progress)
    return Pruning(rule, as_of, int(library.active.sum()), retire, trial, caveats(spared))


def apply_pruning(base: Base, pruning: Pruning) -> int | None:
    """Retire the previewed cases, and return the number of that change, if there is one."""
    with base.store.writing():
        require_unchanged(base, pruning.as_of)
        if not pruning.retire:
            return None
        summary = f"retired {len(pruning.retire)} of {pruning.active} cases by {pruning.method}"
        with base.changing("maintain", summary) as change:
            for each in pruning.retire:
                retired = {"state": "retired", "state_reason": each.reason}
                change.write_row(each.id, stored_row(base.store, each.id) | retired)
    return change.id


def require_unchanged(base: Base, as_of: int) -> None:
    if base.last_change() != as_of:
        raise ConflictError(
            f"{base.path.name} has changed since the preview, so this was not applied."
            " Preview it again."
        )
