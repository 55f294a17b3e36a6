"""Keeping the library and each method's learned state in step with the base."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, is_dataclass
from typing import NamedTuple, Self
from uuid import uuid4

from casebase.features import Learned
from casebase.glossary import Glossary
from casebase.store.changes import last_change, purged_since
from casebase.store.connection import Store
from casebase.store.glossary import glossary_of
from casebase.store.loading import changed_at_least
from casebase.store.snapshots import Stamp, load_snapshot, save_snapshot, snapshot_stamp
from cbr.diagnoser import Diagnoser, learn
from cbr.engine.case_index import CaseIndex, indexed_kinds, is_large, without_places
from cbr.engine.case_rows import COPY_AFTER, renew_copy
from cbr.engine.embedding import Embedder, embedder_of, vectors_kept
from cbr.engine.index_memory import IndexMemory
from cbr.engine.loading import load_library
from cbr.engine.plant_status import PlantMemory
from cbr.engine.staleness import fields_of, is_stale
from cbr.features.extract import FEATURE_VERSION
from cbr.kinds import KINDS
from cbr.library import Library
from cbr.life.fleet import Fleet
from cbr.progress import Progress
from cbr.retrieve.method import Method
from cbr.retrieve.pipeline import BoundPipeline

# Raise the second number whenever what a method learns changes shape or meaning.
VERSION = f"{FEATURE_VERSION}.3"
_PROCESS = uuid4().hex


@dataclass
class _Snapshot:
    key: "_Key"
    stamp: Stamp
    learned: Learned
    placed_at: int  # the change up to which the saved one holds the cases' places


class _Key(NamedTuple):
    """Of a snapshot. One of another version gives way to it; one of another name stays."""

    name: str
    version: str

    @classmethod
    def of(cls, method: Method, glossary: Glossary | None, embed: object) -> Self:
        """What was learned with a sentence model is kept apart, for the computers that have it."""
        name, version = repr(method), f"{VERSION} {(glossary or Glossary.shipped()).digest}"
        version += "".join(f" {_PROCESS} {id(each)}" for each in _own_classes(method))
        if isinstance(embed, Embedder):
            return cls(f"{name} with embeddings", f"{version} {embed.model.digest}")
        return cls(name, version)


def _own_classes(part: object) -> Iterator[type]:
    """The user's. Their code may change unseen, so what they learn holds only while they live."""
    if type(part).__module__.partition(".")[0] not in ("cbr", "builtins"):
        yield type(part)
    for each in fields(part) if is_dataclass(part) else ():
        yield from _own_classes(getattr(part, each.name))


@dataclass
class FleetMemory:
    """The past lives, as of a `state` of the base in which they had this `version`."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    state: tuple[int, int] | None = None
    version: str = ""
    fleets: list[Fleet] = field(default_factory=list)


class Memory:
    """Shared by threads. While one of them learns, the others answer from the last snapshot."""

    def __init__(self, store: Store, progress: Progress) -> None:
        self._store, self._progress = store, progress
        self._loading, self._learning = threading.RLock(), threading.Lock()
        self._library: Library | None = None
        self._change = 0
        self._snapshots: dict[str, _Snapshot] = {}
        self._bound: dict[str, tuple[_Snapshot, Diagnoser]] = {}
        self._indexes = IndexMemory(store, progress, self._index_key, self._new_index)
        self.plant, self.fleets = PlantMemory(), FleetMemory()

    def library(self) -> Library:
        return self._current()[0]

    def diagnoser(self, method: Method) -> Diagnoser:
        library = self.library()
        key = _Key.of(method, library.glossary, library.embed)
        bound = self._bound.get(key.name)
        if bound and bound[0] is self._ours(key) and bound[1].library is library:
            return bound[1]
        self._renew(method, key, library)
        with self._loading:
            library, change = self._current()
            key = _Key.of(method, library.glossary, library.embed)
            if snapshot := self._ours(key):
                earlier, diagnoser = self._bound.get(key.name, (None, None))
                if diagnoser is None or earlier is not snapshot:
                    diagnoser = Diagnoser.bind(method, snapshot.learned, library)
                elif diagnoser.library is not library:
                    diagnoser = diagnoser.updated(snapshot.learned, library)
                self._bound[key.name] = snapshot, diagnoser
        if not snapshot or not diagnoser:  # the glossary changed meanwhile
            return self.diagnoser(method)
        if self._is_slow_to_start(library, snapshot.placed_at):
            self._save(snapshot, diagnoser, change)
        return diagnoser

    def learned(self, method: Method) -> Learned:
        """What a method has learned, without passing the cases through it."""
        self._renew(method, key := self._key(method), self.library())
        return self._snapshots[key.name].learned

    def index(self, method: Method, lost: CaseIndex | None = None) -> CaseIndex | None:
        """That of a large base. `lost` is one whose cells could not be read."""
        return self._indexes.current(method, lost) if is_large(self._store, method) else None

    def diagnoses(self, method: Method) -> list[str]:
        """The library's, which a base that answers by this method's index need not load."""
        return (index.excerpts if (index := self.index(method)) else self.library()).diagnoses

    def prepare(self, method: Method) -> bool:
        """Do now what the next query would wait for. False if another thread is still at it."""
        if not (index := self.index(method)) or not index.covers(KINDS):
            self.diagnoser(method)
        return not (self._learning.locked() or self._indexes.is_building)

    def refresh(self, method: Method) -> None:
        """Learn again if the cases have changed enough. Finding that out costs little."""
        if is_large(self._store, method) and self._indexes.is_stored(method):
            self.index(method)
        elif self._is_stale(key := self._key(method)):
            self._learn(method, key)
            self.index(method)

    def _current(self) -> tuple[Library, int]:
        with self._loading:
            if self._library is None or last_change(self._store) != self._change:
                if purged_since(self._store, self._change):
                    self._library, self._change = None, 0
                self._library, self._change = load_library(
                    self._store, self._library, self._change, self._progress
                )
            return self._library, self._change

    def _ours(self, key: _Key) -> _Snapshot | None:
        ours = self._snapshots.get(key.name)
        return ours if ours and ours.key == key else None

    def _stamp(self, key: _Key) -> Stamp | None:
        """The newer of ours and the base's, which another process may have refreshed."""
        ours = self._ours(key)
        stamps = [ours.stamp if ours else None, snapshot_stamp(self._store, *key)]
        return max(filter(None, stamps), key=lambda stamp: stamp.change_id, default=None)

    def _snapshot(self, key: _Key) -> _Snapshot | None:
        with self._store.reading():
            stamp, ours = self._stamp(key), self._ours(key)
            if stamp and (ours is None or ours.stamp != stamp):
                learned = load_snapshot(self._store, key.name)
                self._snapshots[key.name] = _Snapshot(key, stamp, learned, learned["placed_at"])
        return self._ours(key)

    def _is_stale(self, key: _Key) -> bool:
        return is_stale(self._store, self._stamp(key))

    def _renew(self, method: Method, key: _Key, library: Library) -> None:
        known = self._snapshot(key)
        if known is None or not fields_of(library) <= set(known.learned["fields"]):
            self._learn(method, key, force=True)
        elif not self._learning.locked() and self._is_stale(key):
            self._learn(method, key)

    def _key(self, method: Method) -> _Key:
        return _Key.of(method, glossary_of(self._store), embedder_of(self._store))

    def _index_key(self, method: Method) -> _Key:
        name, version = self._key(method)
        return _Key(f"index of {name}", version)

    def _new_index(self, method: Method, old: CaseIndex | None) -> CaseIndex | None:
        self._renew(method, self._key(method), self.library())
        (library, change), snapshot = self._current(), self._ours(self._key(method))
        if not snapshot or not indexed_kinds(snapshot.learned, library):
            return None
        if old and old.stamp == snapshot.stamp:
            return old
        key, learned = self._index_key(method), snapshot.learned | {"placed_at": change}
        for _ in self._progress([key.name], "Indexing the cases", None):
            index = CaseIndex.build(self._store, method, key, snapshot.stamp, learned, library)
        return index

    def _learn(self, method: Method, key: _Key, force: bool = False) -> None:
        before = self._ours(key)
        with self._learning:
            done_meanwhile = self._ours(key) is not before
            library, change = self._current()
            if done_meanwhile and not force:
                return
            key = _Key.of(method, library.glossary, library.embed)
            stamp, diagnoser = Stamp(change, int((~library["simulated"]).sum())), None
            for _ in self._progress([key.name], "Learning what is similar", None):
                with vectors_kept(library.embed, self._store, stamp):
                    learned = learn(method, library) | {"fields": sorted(fields_of(library))}
                    if indexed_kinds(learned, library) == list(library.kinds) != []:
                        learned = without_places(learned)  # no query would read them
                    if library.embed or self._is_slow_to_start(library, 0):
                        diagnoser = Diagnoser.bind(method, learned, library)
            snapshot = self._snapshots[key.name] = _Snapshot(key, stamp, learned, change)
            if diagnoser:
                self._bound[key.name] = snapshot, diagnoser
            self._save(snapshot, diagnoser, change)

    def _is_slow_to_start(self, library: Library, placed_at: int) -> bool:
        """Whether a new process would have many texts or lists of codes to read."""
        has_terms = not library.kinds.keys().isdisjoint(library.term_kinds)
        return has_terms and changed_at_least(self._store, placed_at, COPY_AFTER)

    def _save(self, snapshot: _Snapshot, diagnoser: Diagnoser | None, change: int) -> None:
        """With a diagnoser, also all that it worked out about the cases, as of that change."""
        snapshot.placed_at, learned = change, snapshot.learned
        if self._store.read_only:
            return
        if diagnoser:
            renew_copy(self._store)
            if isinstance(diagnoser.retriever, BoundPipeline):
                learned = diagnoser.retriever.placed()
        save_snapshot(self._store, *snapshot.key, snapshot.stamp, learned | {"placed_at": change})
