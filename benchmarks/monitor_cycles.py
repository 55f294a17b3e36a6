"""Streams of machine cycles: a simulated press whose cycles differ in length, and a real rig.

python -m benchmarks.monitor_cycles [--data FOLDER] [--seeds N]
"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import cbr
from benchmarks.headline import parser_with_data
from benchmarks.monitor_common import replayed, series_file
from benchmarks.timing import print_header, print_row
from casebase.model import Case, Evidence
from casebase.read import read_series
from cbr.simulate.press import press_cycle

PRESS_FAULTS = ("sticking valve", "cylinder leak", "flat accumulator")
PRESS_CASES, PRESS_NOISE = 5, (0.3, 1.2, 0.25)  # as in the demo
HEALTHY_RUN, FAULTY_RUN = 6, 3  # cycles
RIG_SOUND = (100, 100, 0, 130)
RIG_PARTS = ("cooler", "valve", "pump", "accumulator")


def build(path, named):
    cases = [
        Case(Evidence(series=series_file(cycle), machine=machine), name)
        for name, machine, cycle in named
    ]
    with cbr.open(path, create=True) as base:
        base.import_cases(cases, "history")
        base.refresh()


def scored(path, runs, first_row, *options):
    """`runs` are a diagnosis and its rows each. An alert belongs to the run in which it opens."""
    ends = np.cumsum([len(rows) for _, rows in runs]) - first_row
    found = Counter(name for name, _ in runs)
    alerts = {}
    for lines in replayed(path, np.vstack([rows for _, rows in runs])[first_row:], *options):
        if lines[0]["kind"] == "silent sensor":
            found["silent"] += 1
            continue
        # A cut may be a few rows late.
        alerts.setdefault(int(np.searchsorted(ends, lines[0]["start_row"] - 10)), []).append(lines)
    for at, its in alerts.items():
        name = runs[at][0]
        found["false"] += len(its) - (name != "healthy")
        found[name, "alerted"] += 1
        found[name, "named"] += its[0][-1]["diagnosis"] == name
    return found


def press(name, random):
    return read_series(press_cycle("cycle", name, random)).values


def press_runs(random, pauses):
    def cycle(name):
        rows = press(name, random)
        rest = random.normal((0, 5, 6), PRESS_NOISE, (random.integers(120) * pauses, 3))
        return np.vstack([rows, rest])

    names = ["healthy", *(each for fault in PRESS_FAULTS for each in (fault, "healthy"))]
    lengths = [HEALTHY_RUN if name == "healthy" else FAULTY_RUN for name in names]
    return [
        (name, np.vstack([cycle(name) for _ in range(count)]))
        for name, count in zip(names, lengths, strict=True)
    ]


def report_press(folder, seeds):
    totals = {}
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        names = ("healthy", *PRESS_FAULTS) * PRESS_CASES
        cases = [(name, f"H-{at % 3}", press(name, random)) for at, name in enumerate(names)]
        build(path := folder / f"press {seed}.db", cases)
        for label, pauses in (("Back to back", False), ("With pauses", True)):
            for options in ((), ("--machine", f"H-{seed % 3}")):
                found = scored(path, press_runs(random, pauses), random.integers(90), *options)
                totals.setdefault(label + ", one machine" * bool(options), Counter()).update(found)
    print_header("Simulated press", *(f"{name}: named" for name in PRESS_FAULTS), "False alerts")
    for label, found in totals.items():
        named = [f"{found[name, 'named']}/{found[name]}" for name in PRESS_FAULTS]
        print_row([label, *named, f"{found['false']} in {HEALTHY_RUN * found['healthy']} cycles"])


def rig_runs(data):
    """The settled runs with a sound cooler and at most one fault, in their order."""
    folder = data / "hydraulic-rig"
    files = sorted(path for path in folder.glob("*.txt") if path.stem != "profile")
    cycles, profile = np.dstack(list(map(np.loadtxt, files))), np.loadtxt(folder / "profile.txt")
    changes = np.flatnonzero(np.diff(profile[:, :4], axis=0).any(axis=1)) + 1
    for run in np.split(np.arange(len(profile)), changes):
        faults = np.array(RIG_PARTS)[profile[run[0], :4] != RIG_SOUND].tolist()
        if len(settled := run[profile[run, 4] == 0]) and len(faults) < 2:
            yield next(iter(faults), "healthy"), cycles[settled]


def report_rig(folder, data):
    """Each run's first half gives cases. Its second half is streamed, between healthy cycles."""
    runs = list(rig_runs(data))
    sound = np.concatenate([each[len(each) // 2 :] for name, each in runs if name == "healthy"])
    print_header("Hydraulic rig", "Faulty runs alerted", "Named", "False alerts", "Frozen sensors")
    for label, change in (("As recorded", 0), ("Each cycle resampled by up to 15%", 0.15)):
        random = np.random.default_rng(0)

        def timed(cycle, change=change, random=random):
            count = round(len(cycle) * random.uniform(1 - change, 1 + change))
            return cycle[np.linspace(0, len(cycle) - 1, count).round().astype(int)]

        cases = [(name, None, timed(c)) for name, each in runs for c in each[: len(each) // 2]]
        build(path := folder / f"rig {change}.db", cases)
        faulty = [(name, each[len(each) // 2 :]) for name, each in runs if name != "healthy"]
        stream = [part for run in faulty for part in (("healthy", sound), run)]
        found = scored(path, [(name, np.vstack([*map(timed, each)])) for name, each in stream], 25)
        alerted, named = (sum(found[n, what] for n in RIG_PARTS) for what in ("alerted", "named"))
        false = f"{found['false']} in {len(sound) * len(faulty)} cycles"
        print_row(
            [label, f"{alerted}/{len(faulty)}", f"{named}/{len(faulty)}", false, found["silent"]]
        )


def main():
    parser = parser_with_data(__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        report_press(Path(folder), arguments.seeds)
        report_rig(Path(folder), arguments.data)


if __name__ == "__main__":
    main()
