"""Kill a process while it changes a base, and look at what is left."""

import os
import random
import select
import shutil
import signal
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

from casebase.errors import InputError
from casebase.store import migrations
from casebase.store.cases import STORED, Selection
from casebase.store.checking import check_base
from casebase.store.connection import Store
from casebase.store.documents import SETTINGS
from casebase.store.opening import journal_of
from cbr.engine.base import Base
from cbr.engine.maintenance import apply_pruning, preview_pruning

# Not idempotent, so that a migration that ran twice or halfway shows.
NEXT_FORMAT = """
CREATE TABLE remarks (case_id INTEGER, remark TEXT);
INSERT INTO remarks SELECT id, hex(zeroblob(2000)) FROM cases;
UPDATE cases SET revision = revision + 1;
"""


@dataclass(frozen=True)
class Operation:
    name: str
    run: Callable[[Base], object]
    creates: bool = False
    migrates: bool = False


def write_table(path: Path, rows: int, seed: int) -> Path:
    """Simulated measurements in three clusters."""
    noise = np.random.default_rng(seed).normal(size=(rows, 2))
    lines = [f"{x + 5 * (at % 3):.4f},{y:.4f},fault {at % 3}" for at, (x, y) in enumerate(noise)]
    path.write_text("\n".join(["x,y,diagnosis", *lines]), "utf-8")
    return path


@contextmanager
def next_release(folder: Path) -> Iterator[None]:
    """Pretend that the format has one more version."""
    schema, version = folder / "schema", migrations.FORMAT_VERSION + 1
    if not schema.exists():
        shutil.copytree(migrations.SCHEMA, schema)
        (schema / f"v{version}").mkdir()
        (schema / f"v{version}" / "remarks.sql").write_text(NEXT_FORMAT, "utf-8")
    with patch.multiple(migrations, SCHEMA=schema, FORMAT_VERSION=version):
        yield


def kill_each_operation(folder: Path, kills: int) -> Iterator[tuple[str, Counter[str]]]:
    start, table = folder / "start.db", write_table(folder / "more.csv", 600, 1)
    with Base.open(start, create=True) as base:
        base.import_table(write_table(folder / "first.csv", 90, 0))
        with base.changing("settings") as change:
            change.put(SETTINGS, "method", "knn")
        query = str(base.diagnose(x=0.1, y=0.2).query_id)
        pruning = preview_pruning(base, "drop4")
    for operation in (
        Operation("first import", lambda base: base.import_table(table), creates=True),
        Operation("import", lambda base: base.import_table(table)),
        Operation("confirm", lambda base: base.confirm(query, "fault 0", repair="Grease")),
        Operation("maintain", lambda base: apply_pruning(base, pruning)),
        Operation("migration", lambda base: None, migrates=True),
    ):
        before = _holdings(None if operation.creates else start)
        with next_release(folder) if operation.migrates else nullcontext():
            yield operation.name, _kill_often(operation, start, before, kills)


def _kill_often(operation: Operation, start: Path, before: object, kills: int) -> Counter[str]:
    path, chance, seen = start.with_name("victim.db"), random.Random(0), Counter[str]()

    def reset() -> None:
        for file in (path, journal_of(path)):
            file.unlink(missing_ok=True)
        if not operation.creates:
            shutil.copyfile(start, path)

    reset()
    began = time.perf_counter()
    _run(operation, path, None, False)
    seconds, after = time.perf_counter() - began, _holdings(path)
    assert after != before
    while seen["kills"] < kills:
        reset()
        # Writing is a small part of the whole, so every other kill is aimed at it.
        aimed = seen["kills"] % 2 == 0
        delay = chance.expovariate(500) if aimed else chance.uniform(0, 1.2 * seconds)
        killed, acknowledged = _run(operation, path, delay, aimed)
        if killed:
            seen["kills"] += 1
            seen["mid-write"] += journal_of(path).exists()
            seen["acknowledged"] += acknowledged
            found = _holdings(path)
            seen["lost"] += acknowledged and found != after
            seen["damaged"] += found not in (before, after)
    return seen


def _run(operation: Operation, path: Path, delay: float | None, aimed: bool) -> tuple[bool, bool]:
    """Whether the process was killed, and whether it had reported success by then."""
    hear, tell = os.pipe()
    if not (child := os.fork()):
        code = 1
        try:
            with Base.of(Store(path, create=operation.creates)) as base:
                operation.run(base)
                os.write(tell, b"done")
                if not operation.creates:
                    base.refresh()
                if delay is not None:
                    time.sleep(60)  # so that some kills come after the report, with the base open
            code = 0
        finally:
            os._exit(code)
    os.close(tell)
    if delay is not None:
        journal = journal_of(path)
        while aimed and not journal.exists() and not select.select([hear], [], [], 1e-4)[0]:
            pass
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL), f"{operation.name} failed by itself"
    with os.fdopen(hear, "rb") as heard:
        return code != 0, bool(heard.read())


def _holdings(path: Path | None) -> object:
    """All that a user can see of a base, or what is wrong with it."""
    if path is None:
        return [], [], []
    try:
        with Base.open(path, create=True) as base:
            found = check_base(base.store)
            return found.problems + found.cache_problems or (
                [replace(case, uuid=None) for case in base.cases(Selection(STORED))],
                base.store.execute("SELECT action, summary FROM changes").fetchall(),
                base.store.execute("SELECT id, case_id FROM queries").fetchall(),
            )
    except InputError as error:
        return str(error)
