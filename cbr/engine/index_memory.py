"""Keeping a large base's index in step with its cases."""

import threading
from collections.abc import Callable

from casebase.store.changes import last_change, purged_since
from casebase.store.connection import Store
from casebase.store.snapshots import drop_snapshot, load_snapshot, snapshot_stamp
from cbr.engine.case_index import CaseIndex, LostIndexError
from cbr.engine.case_rows import COPY_AFTER
from cbr.engine.staleness import is_stale
from cbr.progress import Progress
from cbr.retrieve.method import Method

Key = tuple[str, str]  # a snapshot's name and version


class IndexMemory:
    """Shared by threads. While one of them renews the index, the others use the last one.

    `key_of` names a method's index as the base is now. `build` makes one anew, unless the base
    needs none or the one that it is given would come out again.
    """

    def __init__(
        self,
        store: Store,
        progress: Progress,
        key_of: Callable[[Method], Key],
        build: Callable[[Method, CaseIndex | None], CaseIndex | None],
    ) -> None:
        self._store, self._progress, self._key_of, self._build = store, progress, key_of, build
        self._updating, self._renewing = threading.Lock(), threading.Lock()
        self._index: CaseIndex | None = None
        self.is_building = False
        # The change at which it was last found fit, or found that the base needs none.
        self._checked: tuple[int, CaseIndex | None] | None = None

    def is_stored(self, method: Method) -> bool:
        return snapshot_stamp(self._store, *self._key_of(method)) is not None

    def current(self, method: Method, lost: CaseIndex | None = None) -> CaseIndex | None:
        """`lost` is one whose cells could not be read."""
        checked, change = self._checked, last_change(self._store)
        if checked and not lost and checked[0] == change:
            return checked[1]
        index = self._updated(method, lost)
        usable = index is not None and index.knows_every_field
        needed_none = checked is not None and checked[1] is None
        if not self._renewing.acquire(blocking=not (usable or needed_none)):
            return index if usable else None
        try:
            if not usable:  # it may have been renewed during the wait
                index = self._updated(method, lost)
            if not (index and usable) or is_stale(self._store, index.stamp):
                index = self._index = self._rebuilt(method, index)
            if index and (index.unsaved or len(index.outdated) >= COPY_AFTER):
                index = self._index = self._saved(method, index)
            self._checked = change, index
        finally:
            self._renewing.release()
        return index

    def _updated(self, method: Method, lost: CaseIndex | None) -> CaseIndex | None:
        """The newer of ours and the base's, with the cases that changed since."""
        store, key = self._store, self._key_of(method)
        with self._updating:
            ours = self._index
            if ours and (ours.key != key or purged_since(store, ours.stamp.change_id)):
                ours = None
            if ours and lost and ours.learned["index"] is lost.learned["index"]:
                ours = None
            with store.reading():
                stamp = snapshot_stamp(store, *key)
                newer = stamp and (ours is None or ours.stamp.change_id < stamp.change_id)
                sound = newer and not (lost and lost.stamp == stamp)
                learned = load_snapshot(store, key[0]) if sound else None
            if stamp and learned:
                ours = CaseIndex.open(store, method, key, stamp, learned)
            if ours and ours.change != last_change(store):
                ours = ours.updated(self._progress)
            self._index = ours
        return ours

    def _rebuilt(self, method: Method, old: CaseIndex | None) -> CaseIndex | None:
        self.is_building = True
        try:
            index = self._build(method, old)
        finally:
            self.is_building = False
        if old and not index and not self._store.read_only:
            drop_snapshot(self._store, old.key[0])
        return index

    def _saved(self, method: Method, index: CaseIndex) -> CaseIndex | None:
        try:
            return index.saved(self._progress)
        except LostIndexError:
            return self._rebuilt(method, None)
