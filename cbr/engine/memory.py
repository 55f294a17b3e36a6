"""Keeping the library and each method's learned state in step with the base."""

import threading
from dataclasses import dataclass

from casebase.features import Learned
from casebase.store.changes import last_change, purged_since
from casebase.store.connection import Store
from casebase.store.loading import changed_counts
from casebase.store.snapshots import Stamp, load_snapshot, save_snapshot, snapshot_stamp
from cbr.diagnoser import Diagnoser, learn
from cbr.engine.loading import load_library
from cbr.features.extract import FEATURE_VERSION
from cbr.library import Library
from cbr.progress import Progress
from cbr.retrieve.method import Method

# Raise the second number whenever what a method learns changes shape or meaning.
VERSION = f"{FEATURE_VERSION}.1"
RELEARN_AFTER = 0.05  # changed cases, as a share of the real ones that were learned from
# Up to this many real cases, one more can change an answer, and learning anew takes seconds.
SMALL_BASE = 100
NEW_DIAGNOSIS_COUNTS_AS = 100  # changed cases


@dataclass(frozen=True)
class _Snapshot:
    stamp: Stamp
    learned: Learned


class Memory:
    """Shared by threads. While one of them learns, the others answer from the last snapshot."""

    def __init__(self, store: Store, progress: Progress) -> None:
        self._store, self._progress = store, progress
        self._loading, self._learning = threading.RLock(), threading.Lock()
        self._library: Library | None = None
        self._change = 0
        self._snapshots: dict[str, _Snapshot] = {}
        self._bound: dict[str, tuple[_Snapshot, Diagnoser]] = {}

    def library(self) -> Library:
        return self._current()[0]

    def diagnoser(self, method: Method) -> Diagnoser:
        name, library = repr(method), self.library()
        bound = self._bound.get(name)
        if bound and bound[0] is self._snapshots[name] and bound[1].library is library:
            return bound[1]
        known = self._snapshot(name)
        if known is None or not _fields(library) <= set(known.learned["fields"]):
            self._learn(method, force=True)
        elif not self._learning.locked():
            self.refresh(method)
        with self._loading:
            snapshot, library = self._snapshots[name], self.library()
            earlier, diagnoser = self._bound.get(name, (None, None))
            if diagnoser is None or earlier is not snapshot:
                diagnoser = Diagnoser.bind(method, snapshot.learned, library)
            elif diagnoser.library is not library:
                diagnoser = diagnoser.updated(snapshot.learned, library)
            self._bound[name] = snapshot, diagnoser
            return diagnoser

    def refresh(self, method: Method) -> None:
        """Learn again if the cases have changed enough. Finding that out costs little."""
        if self._is_stale(repr(method)):
            self._learn(method)

    def _current(self) -> tuple[Library, int]:
        with self._loading:
            if self._library is None or last_change(self._store) != self._change:
                if purged_since(self._store, self._change):
                    self._library, self._change = None, 0
                self._library, self._change = load_library(
                    self._store, self._library, self._change, self._progress
                )
            return self._library, self._change

    def _stamp(self, name: str) -> Stamp | None:
        """The newer of ours and the base's, which another process may have refreshed."""
        ours = self._snapshots.get(name)
        stamps = [ours.stamp if ours else None, snapshot_stamp(self._store, name, VERSION)]
        return max(filter(None, stamps), key=lambda stamp: stamp.change_id, default=None)

    def _snapshot(self, name: str) -> _Snapshot | None:
        with self._store.reading():
            stamp, ours = self._stamp(name), self._snapshots.get(name)
            if stamp and (ours is None or ours.stamp != stamp):
                self._snapshots[name] = _Snapshot(stamp, load_snapshot(self._store, name))
        return self._snapshots.get(name)

    def _is_stale(self, name: str) -> bool:
        if (stamp := self._stamp(name)) is None or purged_since(self._store, stamp.change_id):
            return True
        changed = changed_counts(self._store, stamp.change_id)
        weight = sum(count + NEW_DIAGNOSIS_COUNTS_AS * (not known) for count, known in changed)
        return bool(weight > RELEARN_AFTER * stamp.case_count * (stamp.case_count > SMALL_BASE))

    def _learn(self, method: Method, force: bool = False) -> None:
        name, before = repr(method), self._snapshots.get(repr(method))
        with self._learning:
            done_meanwhile = self._snapshots.get(name) is not before
            library, change = self._current()
            if done_meanwhile and not force:
                return
            for _ in self._progress([name], "Learning what is similar", None):
                learned = learn(method, library) | {"fields": sorted(_fields(library))}
            stamp = Stamp(change, int((~library["simulated"]).sum()))
            self._snapshots[name] = _Snapshot(stamp, learned)
            if not self._store.read_only:
                save_snapshot(self._store, name, VERSION, stamp, learned)


def _fields(library: Library) -> set[str]:
    """Evidence that a snapshot must have seen to be of use."""
    names = {f"{kind}: {name}" for kind, table in library.tables.items() for name in table.names}
    real = (kind for kind, rows in library.kinds.items() if not library["simulated"][rows].all())
    if not library.solved.all():
        # See `Library.learned_from`: the first case with a cause changes what can be learned.
        solved = {kind: library.trusted[rows].any() for kind, rows in library.kinds.items()}
        names |= {f"{'solved' if any_ else 'unsolved'} {kind}" for kind, any_ in solved.items()}
    return names | set(library.kinds) | {f"real {kind}" for kind in real}
