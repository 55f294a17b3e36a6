"""Writers and readers, each a process, that start together on a base that is not there yet."""

import multiprocessing
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing.synchronize import Barrier
from pathlib import Path

from casebase.errors import InputError
from casebase.model import Case, Evidence
from casebase.store.backup import back_up
from casebase.store.checking import check_base
from casebase.store.connection import Store
from cbr.engine.base import Base

WRITERS = READERS = 8
BATCH = 10

_start: Barrier


def crowd(path: Path, rounds: int) -> Counter[str]:
    """Any error in a process, such as "database is locked", is raised."""
    context, size = multiprocessing.get_context("fork"), WRITERS + READERS
    with ProcessPoolExecutor(size, context, _join, (context.Barrier(size),)) as pool:
        writers = [pool.submit(_write, path, name, rounds) for name in range(WRITERS)]
        readers = [pool.submit(_read, path, name, rounds) for name in range(READERS)]
        acknowledged = [case for writer in writers for case in writer.result()]
        halves = sum(reader.result() for reader in readers)
    with Base.open(path) as base:
        stored, found = Counter(case.notes for case in base.cases()), check_base(base.store)
    return Counter(
        acknowledged=len(acknowledged),
        lost=(Counter(acknowledged) - stored).total(),
        damaged=(stored - Counter(acknowledged)).total() + halves + len(found.problems),
    )


def _join(start: Barrier) -> None:
    global _start
    _start = start


def _write(path: Path, name: int, rounds: int) -> list[str | None]:
    """Every other writer begins with a change that is refused."""
    _start.wait()
    if name % 2:
        with suppress(InputError), Base.of(Store(path, create=True)) as base:
            base.import_cases([Case(Evidence(), "twin", key="1")] * 2, "refused")
    notes: list[str | None] = []
    for turn in range(rounds):
        label, fault = f"{name}.{turn}", f"fault {name % 2}"
        batch = [
            Case(
                Evidence(measurements={"x": float(at)}), fault, source=label, notes=f"{label}.{at}"
            )
            for at in range(BATCH)
        ]
        with Base.of(Store(path, create=True)) as base:
            base.import_cases(batch, label)
            notes += [case.notes for case in batch]
            notes.append(base.add(diagnosis=fault, x=name, notes=f"{label} added").notes)
            query = str(base.diagnose(x=turn, method="knn").query_id)
            notes.append(base.confirm(query, fault, notes=f"{label} confirmed").notes)
    return notes


def _read(path: Path, name: int, rounds: int) -> int:
    """How often half an import was seen, in the base or in a backup of it."""
    _start.wait()
    halves = 0
    for turn in range(rounds):
        copy = path.with_name(f"{path.stem}-backup-{name}-{turn}.db")
        with Base.open(path, create=True) as base:
            base.diagnose(text="noise", method="knn", keep=False)
            back_up(base.store, copy)
            halves += _half_imports(base)
        with Base.open(copy) as backup:
            halves += _half_imports(backup)
        copy.unlink()
    return halves


def _half_imports(base: Base) -> int:
    sizes = Counter(case.source for case in base.cases() if case.source)
    return sum(size != BATCH for size in sizes.values())
