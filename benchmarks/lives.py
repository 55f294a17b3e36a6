"""Remaining life: on simulated fleets, from a trend alone, at scale, and on a real failure.

python -m benchmarks.lives [--data FOLDER] [fleets] [trend] [speed] [replay]
"""

import csv
import tempfile
from contextlib import contextmanager

import numpy as np

import cbr
from benchmarks.fleets import KINDS, fleet
from benchmarks.headline import parser_with_data
from benchmarks.timing import best_seconds, milliseconds, print_header, print_row, seconds
from cbr.engine.reading_import import import_readings
from cbr.engine.remaining_life import remaining_lives
from cbr.engine.starter import add_starter_library
from cbr.life.estimate import remaining_life
from cbr.life.lives import Gauge, Life


def add_readings(base, rows):
    path = base.path.with_suffix(".csv")
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    import_readings(base, base.table(path, readings=True))


@contextmanager
def base_with(rows):
    with tempfile.TemporaryDirectory() as folder, cbr.open(f"{folder}/l.db", create=True) as base:
        if rows:
            add_readings(base, rows)
        yield base


def fleet_scores(kind, past, running=150, seed=0):
    """The error, that of age alone, and the share of the truths within the range."""
    rows, left = fleet(kind, past, running, seed=seed)
    with base_with(rows) as base:
        said = remaining_lives(base)
    lengths = np.array([row["age"] for row in rows if row["end"] == "failed"])
    truth = np.array([left[each.machine] for each in said])
    ours, low, high = np.array([[each.remaining, each.low, each.high] for each in said]).T
    by_age = [np.mean([*(lengths[lengths > e.age] - e.age)] or [0]) for e in said]
    errors = (np.sqrt(np.mean((each - truth) ** 2)) for each in (ours, by_age))
    return *errors, np.mean((low <= truth) & (truth <= high))


def fleets(_):
    print_header("Fleet", "Past lives", "Error", "Age alone", "Range holds")
    for kind, past in [*((kind, 60) for kind in KINDS), ("steady", 12), ("steady", 5)]:
        scores = np.mean([fleet_scores(kind, past, 80, seed) for seed in range(3)], axis=0)
        print_row([kind, past, f"{scores[0]:.0f}", f"{scores[1]:.0f}", f"{scores[2]:.2f}"])


def trend_scores(shape, count=400, readings=8, scatter=0.07):
    """The share of the machines that get a date, and of those the share that the range holds."""
    random, dated, held = np.random.default_rng(0), 0, 0
    for _ in range(count):
        ages, usual = 30.0 * np.arange(readings), random.uniform(0.8, 2)
        reached = ages[-1] / random.uniform(0.7, 0.95)
        levels = usual + (4.5 - usual) * shape(ages / reached)
        levels = np.minimum(levels * random.lognormal(0, scatter, readings), 4.49)
        gauge = Gauge("", ages, levels, 4.5, 7.1)
        life = Life("M", "", "days", ages, (), np.zeros((readings, 0)), ages[-1], gauges=[gauge])
        if (said := remaining_life(life, [])).basis:
            dated, held = dated + 1, held + (said.low <= reached - ages[-1] <= said.high)
    return dated / count, held / max(dated, 1)


SHAPES = {
    "none": lambda x: 0 * x,
    "straight": lambda x: x,
    "square": lambda x: x**2,
    "exponential": lambda x: np.expm1(3 * x) / np.expm1(3),
    "sudden": lambda x: x**6,
}


def trend(_):
    print_header("Wear", "Given a date", "Range holds")
    for name, shape in SHAPES.items():
        dated, held = trend_scores(shape)
        print_row([name, f"{dated:.2f}", "" if name == "none" else f"{held:.2f}"])


def speed(_):
    print_header("Lives", "Import", "All, the first time", "One machine", "A warm diagnosis")
    for count in (100, 1000):
        with base_with([]) as base:
            rows = fleet("varying load", count * 4 // 5, count // 5, readings=315)[0]
            importing = seconds(lambda rows=rows, base=base: add_readings(base, rows))
            first = seconds(lambda base=base: remaining_lives(base))
            sensors = [{k: v for k, v in row.items() if "sensor" in k} for row in rows[::40][:500]]
            for at, values in enumerate(sensors):
                base.add(diagnosis=f"fault {at % 5}", **values)
            calls = {
                "one": lambda base=base, count=count: remaining_lives(base, f"M{count - 1}"),
                "diagnosis": lambda base=base, ask=sensors[0]: base.diagnose(keep=False, **ask),
            }
            times = best_seconds(calls, 10)
            print_row([count, *map(milliseconds, (importing, first, *times.values()))])


def replay(data):
    """Each snapshot is diagnosed from the starter library, and then kept as a reading."""
    folder = data / "ims-run-to-failure"
    with (folder / "manifest.csv").open() as file:
        rows = list(csv.DictReader(file))
    given = ("machine", "rpm", "sample_rate", "date", "channel", "quantity", "balls")
    given += ("ball_diameter", "pitch_diameter", "contact_angle")
    said = {}
    with base_with([]) as base:
        add_starter_library(base)
        for row in rows:
            fields = {name: row[name] for name in given} | {"recording": folder / row["recording"]}
            answer = base.diagnose(keep=False, **fields)
            add_readings(base, [fields])
            [life] = remaining_lives(base, row["machine"])
            race = any(each.diagnosis == "outer race" for each in answer.findings)
            signs = race and answer.status == "match", bool(life.rising), bool(life.basis)
            said.setdefault(row["machine"], []).append((float(row["meta_age_h"]), *signs))
    print_header("Bearing", "Outer race, `match`", "Rising", "Given a date")
    for machine, seen in said.items():
        hours, *signs = np.array(seen).T
        early = [hours[-1] - hours[each > 0] for each in signs]
        print_row(
            [machine, *(f"{len(h)}, from {h[0]:.0f} h" if len(h) else "never" for h in early)]
        )


def main():
    parts = {each.__name__: each for each in (fleets, trend, speed, replay)}
    parser = parser_with_data(__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options.data)


if __name__ == "__main__":
    main()
