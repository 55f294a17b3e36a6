"""The error on NASA's simulated turbofans may not grow. docs/figures.md has today's figures."""

import csv

import numpy as np
import pytest

from benchmarks.lives import base_with
from cbr.engine.remaining_life import remaining_lives


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


@pytest.mark.full
@pytest.mark.parametrize(("subset", "most"), [("FD001", 12.5), ("FD002", 11.5)])
def test_the_error_is_small_and_the_range_honest(data, subset, most):
    rows, left, folder = [], {}, data / "nasa-cmapss"
    for engine in rows_of(folder / "manifest.csv"):
        if engine["meta_subset"] == subset:
            for flight in rows_of(folder / engine["series"]):
                rows.append(
                    {"machine": engine["machine"], "age": flight.pop("time"), "end": ""} | flight
                )
            if engine["meta_split"] == "library":
                rows[-1]["end"] = "failed"
            else:
                left[engine["machine"]] = float(engine["meta_rul_cycles"])
    with base_with(rows) as base:
        said = [[left[e.machine], e.remaining, e.low, e.high] for e in remaining_lives(base)]
    truth, ours, low, high = np.array(said).T
    error = np.sqrt(np.mean((ours.clip(max=125) - truth.clip(max=125)) ** 2))
    print(error)
    assert len(said) == len(left) and error <= most
    assert 0.7 <= np.mean((low <= truth) & (truth <= high)) <= 0.93
