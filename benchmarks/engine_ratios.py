"""How the default engine's costs grow, on simulated cases.

    python -m benchmarks.engine_ratios answer [SMALL LARGE]   # a process, and a warm answer
    python -m benchmarks.engine_ratios agreement [CASES]      # the index beside a full scan
    python -m benchmarks.engine_ratios upkeep [CASES]         # health and maintain beside import

With --folder, bases are kept there and used again. Set OMP_NUM_THREADS=1 to compare on one core.
"""

import argparse
import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np

import cbr
from benchmarks.engine_speed import BIN, DIAGNOSES, NAMES, measurements, queries, run, write_table
from benchmarks.timing import milliseconds, print_header, print_row
from casebase.tables import write_csv
from cbr.engine import case_index

ROUNDS = 5
WRONG_SHARE = 0.02


def built(folder, size):
    if not (path := folder / f"{size}.db").exists():
        write_table(table := folder / f"{size}.csv", size)
        run(BIN / "cbr", "import", path, table)
        table.unlink()
    return path


def timed(call):
    """Seconds on the clock and of CPU, child processes included; and the result."""

    def now():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([time.perf_counter(), time.process_time() + sum(children[:2])])

    start, result = now(), call()
    return now() - start, result


def print_ratio(work, times, against):
    cells = [*map(milliseconds, (times[0], against[0])), *(f"{r:.2f}×" for r in times / against)]
    print_row([work, *cells])


def answer(folder, sizes):
    sizes = sizes or (10_000, 1_000_000)
    paths, (asked, _) = [built(folder, size) for size in sizes], queries(100)
    fields = [part for pair in asked[0].items() for part in ("--set", "{}={}".format(*pair))]
    whole = [
        [timed(lambda p=path: run(BIN / "cbr", "diagnose", p, *fields)) for path in paths]
        for _ in range(ROUNDS)
    ]
    with cbr.open(paths[0]) as small, cbr.open(paths[1]) as large:
        warm = [
            [timed(lambda b=base, q=query: b.diagnose(keep=False, **q)) for base in (small, large)]
            for query in asked
        ]
    print_header("Work", f"{sizes[1]:,} cases", f"{sizes[0]:,}", "Ratio", "Of CPU time")
    for work, rounds in (("Whole `cbr diagnose`", whole), ("Warm answer", warm)):
        against, times = np.median([[times for times, _ in each] for each in rounds], axis=0)
        print_ratio(work, times, against)
    few, many = (median(each[at][1][1] for each in whole) for at in (0, 1))
    print_row(
        ["Memory of the process", f"{many:.0f} MB", f"{few:.0f} MB", f"{many / few:.2f}×", ""]
    )


def agreement(folder, sizes):
    path, (asked, truths) = built(folder, *(sizes or [100_000])), queries(200)
    groups = {
        "All values": asked,
        "8 of the 32": [{name: each[name] for name in NAMES[:8]} for each in asked],
    }

    def answers():
        with cbr.open(path) as base:
            return [[base.diagnose(keep=False, **q) for q in its] for its in groups.values()]

    indexed = answers()
    with patch.object(case_index, "INDEX_FROM", np.inf):
        scanned = answers()
    print_header(
        *("Query", "Same diagnosis", "Same status", "The scan's vote on cases shown"),
        *("Confidence differs by", "Right, indexed", "Right, scanned"),
    )
    for name, ours, theirs in zip(groups, indexed, scanned, strict=True):
        figures = np.mean(list(map(_compared, ours, theirs, truths)), axis=0)
        print_row([name, *(f"{each:.1%}" for each in figures)])


def _compared(ours, theirs, truth):
    first, its_first = ours.diagnoses[0], theirs.diagnoses[0]
    shown = {case.id for case in ours.cases}
    return [
        first.diagnosis == its_first.diagnosis,
        ours.status == theirs.status,
        sum(case.vote for case in theirs.cases if case.id in shown),
        abs(first.confidence - its_first.confidence),
        *(each.diagnosis == f"fault {truth}" for each in (first, its_first)),
    ]


def write_mislabelled(path, size):
    """The numbers of the cases whose label is wrong."""
    (values, labels), random = measurements(size, seed=1), np.random.default_rng(3)
    wrong = random.choice(size, int(WRONG_SHARE * size), replace=False)
    labels[wrong] = (labels[wrong] + random.integers(1, DIAGNOSES, len(wrong))) % DIAGNOSES
    rows = zip(values.round(4).tolist(), labels, strict=True)
    write_csv(path, [*NAMES, "diagnosis"], ([*row, f"fault {label}"] for row, label in rows))
    return set((wrong + 1).tolist())


def upkeep(folder, sizes):
    [size], table, path = sizes or [20_000], folder / "upkeep.csv", folder / "upkeep.db"
    wrong = write_mislabelled(table, size)
    path.unlink(missing_ok=True)

    def command(name, *arguments):
        line = [BIN / "cbr", name, path, *arguments, "--json"]
        return timed(lambda: subprocess.run(line, check=True, capture_output=True).stdout)

    importing, _ = command("import", table)
    print_header("Work", "Time", "`cbr import`", "Ratio", "Of CPU time")
    times, report = command("health")
    print_ratio("`cbr health`", times, importing)
    times, pruning = command("maintain")
    print_ratio("`cbr maintain`", times, importing)
    flagged = {each["id"] for each in json.loads(report)["mislabelled"]}
    pruning = json.loads(pruning)
    print_header("Wrong labels", "Found", "Right ones flagged", "Kept", "Accuracy before", "After")
    found = [len(wrong), len(flagged & wrong), len(flagged - wrong), f"{pruning['kept']:,}"]
    print_row([*found, *(f"{pruning['held_out'][when]:.1%}" for when in ("before", "after"))])


def main():
    parts = {part.__name__: part for part in (answer, agreement, upkeep)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("sizes", nargs="*", type=int)
    parser.add_argument("--folder", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := options.folder or Path(scratch)).mkdir(exist_ok=True)
        parts[options.part](folder, options.sizes)


if __name__ == "__main__":
    main()
