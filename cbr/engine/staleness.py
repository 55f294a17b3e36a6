"""When what was learned no longer fits the cases."""

from casebase.store.changes import purged_since
from casebase.store.connection import Store
from casebase.store.loading import changed_counts
from casebase.store.snapshots import Stamp
from cbr.library import Library

RELEARN_AFTER = 0.05  # changed cases, as a share of the real ones that were learned from
# Up to this many real cases, one more can change an answer, and learning anew takes seconds.
SMALL_BASE = 100
NEW_DIAGNOSIS_COUNTS_AS = 100  # changed cases


def is_stale(store: Store, stamp: Stamp | None) -> bool:
    if stamp is None or purged_since(store, stamp.change_id):
        return True
    changed = changed_counts(store, stamp.change_id)
    weight = sum(count + NEW_DIAGNOSIS_COUNTS_AS * (not known) for count, known in changed)
    return bool(weight > RELEARN_AFTER * stamp.case_count * (stamp.case_count > SMALL_BASE))


def fields_of(library: Library) -> set[str]:
    """Evidence that a snapshot must have seen to be of use."""
    names = {f"{kind}: {name}" for kind, table in library.tables.items() for name in table.names}
    real = (kind for kind, rows in library.kinds.items() if not library["simulated"][rows].all())
    if not library.solved.all():
        # See `Library.learned_from`: the first case with a cause changes what can be learned.
        solved = {kind: library.trusted[rows].any() for kind, rows in library.kinds.items()}
        names |= {f"{'solved' if any_ else 'unsolved'} {kind}" for kind, any_ in solved.items()}
    return names | set(library.kinds) | {f"real {kind}" for kind in real}
