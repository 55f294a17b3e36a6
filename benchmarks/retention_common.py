"""What the retention benchmarks share."""

import argparse
import csv
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import cbr
from casebase.model import Case
from casebase.store.documents import SETTINGS
from cbr.engine.confirming import set_retention_policy
from cbr.folds import assign_folds, numbered
from cbr.library import Library
from cbr.retrieve.registry import DEFAULT

FOLDS = 5


def parser(description: str | None, method: bool = True) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    given = os.environ.get("CBR_DATA")
    options.add_argument("--data", type=Path, default=given, required=not given)
    if method:
        options.add_argument("--method", default=DEFAULT)
    return options


@contextmanager
def scratch_base(cases: list[Case], method: str, policy: str) -> Iterator[cbr.Base]:
    with tempfile.TemporaryDirectory() as folder, cbr.open(f"{folder}/b.db", create=True) as base:
        base.import_cases(cases, "first cases")
        with base.changing("settings") as change:
            change.put(SETTINGS, "method", method)
        set_retention_policy(base, policy)
        yield base


def cwru(data: Path) -> tuple[Library, np.ndarray]:
    """The cases and their folds. Each class is one recording; a fold is a stretch of each."""
    library = _read(data / "cwru-features-48k" / "feature_time_48k_2048_load_1.csv")
    per_class = len(library) // len(library.diagnoses)
    return library, np.arange(len(library)) % per_class * FOLDS // per_class


def transformers(data: Path) -> tuple[Library, np.ndarray]:
    """Rows whose gases agree to one decimal share a fold."""
    library = _read(data / "transformer-dga" / "data.csv")
    groups = numbered(map(tuple, library.tables["measurements"].values.round(1)))
    return library, assign_folds(library.labels, groups, FOLDS)


def _read(path: Path) -> Library:
    header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
    values = np.array([row[:-1] for row in rows], float)
    return Library.from_matrix(values, [row[-1] for row in rows], header[:-1])
