"""The cases that models compete on, split and ready to be sent to a worker."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version

import numpy as np

from casebase.counting import counted
from casebase.errors import InputError
from casebase.model import Evidence
from casebase.store.changes import last_change
from cbr.engine.base import Base
from cbr.evaluate.of_base import split_of
from cbr.evaluate.splits import FOLDS, Split, default_split
from cbr.features.extract import FEATURE_VERSION
from cbr.features.table import FeatureTable
from cbr.folds import stratified_sample
from cbr.library import Library, no_spending
from cbr.models.catalogue import Catalogue, Plugin, read_plugins
from cbr.models.plan import Plan
from cbr.models.signals import SignalReader, signal_reader
from cbr.portable import with_files
from cbr.retrieve.method import Method

Fold = tuple[np.ndarray, np.ndarray]  # rows to learn from, and rows to score
# These methods compare features, so workers need no copy of the recordings.
_WITHOUT_RECORDINGS = ("learned", "knn")
# Fewer groups say so little about others that an interval would span nearly everything.
FEWEST_GROUPS = 5


@dataclass(frozen=True, eq=False)
class Contest:
    library: Library
    reader: SignalReader | None
    signals: list[np.ndarray]  # per case; no rows where it has none
    validation: list[Fold]  # selection sees only these
    test: Fold
    groups: np.ndarray  # per case; only cases of different groups are independent
    units: np.ndarray  # per case; equal for duplicates and for windows of one recording
    group_name: str
    method: Method
    plugins: tuple[Plugin, ...]
    seed: int
    undersample: bool
    description: str
    notes: list[str]
    key: str  # the same as long as finished trials still hold

    @property
    def catalogue(self) -> Catalogue:
        return Catalogue.load(self.plugins)

    @property
    def validated(self) -> np.ndarray:
        """The rows that are scored in validation, in the order of the folds."""
        return np.concatenate([held for _, held in self.validation])

    def independent(self, rows: np.ndarray) -> np.ndarray:
        """What an interval counts as one observation: a group, or else a case with its twins."""
        return (self.groups if self._group_count(rows) >= FEWEST_GROUPS else self.units)[rows]

    def scope(self, rows: np.ndarray) -> str:
        """What an interval over these rows holds for."""
        name, count = self.group_name, self._group_count(rows)
        if count == len(set(self.units[rows])):
            return "It holds for further cases like these."
        if count >= FEWEST_GROUPS:
            return f"It allows for cases with the same {name} being right or wrong together."
        few = counted(count, name) if name == "machine" else f"{counted(count, 'value')} of {name}"
        return f"These cases have only {few} among them, so it says nothing of any other {name}."

    def _group_count(self, rows: np.ndarray) -> int:
        return len(set(self.groups[rows]))


def prepare_contest(base: Base, plan: Plan) -> Contest:
    if plan.split == "leave-one-out":
        raise InputError("Leave-one-out would train every model once per case. Use --folds.")
    change, method, plugins = last_change(base.store), base.method(), read_plugins(plan.plugins)
    library, notes = _cases(base, plan)
    tested = ~library["simulated"] | library["simulated"].all()
    outer = split_of(base, library.take(tested), plan.split, plan.group, FOLDS, plan.seed)
    outer = outer.within(tested)
    learning, held = _final_fold(outer, library.labels)
    inner = _inner_split(base, library.take(learning[tested[learning]]), plan)
    validation = [
        fold
        for rows, asked in inner.within(tested[learning])
        if len((fold := _scorable(library.labels, learning[rows], learning[asked]))[1])
    ]
    if not validation or not len(held):
        raise InputError(
            f"Too few independent cases to rank models ({outer.description}). A diagnosis needs"
            " three that are not duplicates, windows of one recording or in one group."
        )
    asked = np.concatenate([rows for _, rows in validation])
    if untested := sorted(set(library["diagnosis"][tested]) - set(library["diagnosis"][asked])):
        notes.append(f"Too few independent cases to be validated: {', '.join(untested[:20])}.")
    reader = signal_reader(library.take(learning), plan.window)
    signals = _signals(base, library, reader) if reader else []
    if lacking := sum(not len(each) for each in signals):
        notes.append(f"{lacking:,} cases lack the usual signal. Models of it get those wrong.")
    rows = [each.tolist() for fold in (*validation, (learning, held)) for each in fold]
    made_of = change, library["id"].tolist(), rows, reader, method, plugins, plan.seed
    releases = version("cbr-diagnosis"), FEATURE_VERSION
    return Contest(
        _detached(library, method.name not in _WITHOUT_RECORDINGS),
        reader,
        signals,
        validation,
        (learning, held),
        outer.groups,
        outer.units,
        plan.group or "machine",
        method,
        plugins,
        plan.seed,
        plan.undersample,
        f"Validated on {len(asked):,} cases ({inner.description}). Final test on {len(held):,}"
        f" more (one fold, {outer.description}).",
        list(dict.fromkeys([*outer.notes, *inner.notes, *notes])),
        hashlib.sha256(repr((made_of, plan.undersample, releases)).encode()).hexdigest(),
    )


def _cases(base: Base, plan: Plan) -> tuple[Library, list[str]]:
    library, notes = base.library(), []
    library = library.take(library.trusted)
    if len(library.diagnoses) < 2:
        raise InputError(f"{base.store.path} needs cases of two diagnoses or more. Import some.")
    if library["simulated"].all():
        notes.append("Every case is simulated. These scores say nothing about real machines.")
    if len(library) > plan.sample:
        notes.append(f"A sample of {plan.sample:,} of {len(library):,} cases was used (--sample).")
        library = library.take(stratified_sample(library.labels, plan.sample, plan.seed))
    # A track record was earned on the very cases that are now held out.
    return library.with_column("influence", np.ones(len(library))), notes


def _scorable(labels: np.ndarray, learning: np.ndarray, held: np.ndarray) -> Fold:
    return learning, held[np.isin(labels[held], labels[learning])]


def _final_fold(split: Split, labels: np.ndarray) -> Fold:
    """The last period; or the fold that tests most diagnoses and costs the fewest."""

    def merit(fold: Fold) -> tuple[int, int, int]:
        learning, held = fold
        return len(set(labels[held])), len(set(labels[learning])), len(learning)

    folds = [_scorable(labels, *fold) for fold in split]
    return folds[-1] if split.forward else max(folds, key=merit)


def _inner_split(base: Base, library: Library, plan: Plan) -> Split:
    """As asked for, unless the final test took the only other group."""
    if not len(library):
        raise InputError("Every case is a duplicate or a window of one recording. Add others.")
    with suppress(InputError):
        split = split_of(base, library, plan.split, plan.group, plan.folds, plan.seed)
        if split.testable(library.labels).any():
            return split
    return default_split(library, plan.folds, plan.seed)


def _signals(base: Base, library: Library, reader: SignalReader) -> list[np.ndarray]:
    signals = [np.zeros((0, len(reader.channels), reader.length), np.float32)] * len(library)
    for row in base.progress(range(len(library)), "Reading signals", len(library)):
        with suppress(InputError):
            signals[row] = reader.read(library.evidence(row))
    return signals


def _detached(library: Library, with_recordings: bool) -> Library:
    contents: dict[str, bytes] = {}
    held: dict[int, Evidence] = {}
    for case_id in library["id"].tolist():
        evidence = library.load_evidence(case_id)
        if not with_recordings:
            contents |= {each.content.attachment.digest: b"" for each in evidence.signals}
        held[case_id] = with_files(evidence, contents)
    tables = {kind: _compacted(table) for kind, table in library.tables.items()}
    return replace(
        library, tables=tables, load_evidence=held.__getitem__, load_spending=no_spending
    )


def _compacted(table: FeatureTable) -> FeatureTable:
    """Without the values of the cases that were left out of the sample."""
    used, slots = table.slots[table.rows], np.full(len(table.slots), -1)
    slots[table.rows] = np.arange(len(used))
    return replace(table, values=table.values[used], slots=slots, sensors_at=table.sensors_at[used])
