"""How long a whole `cbr diagnose --text` process takes, by the size of a base of work orders.

usage: python -m benchmarks.work_orders [--sizes 1000 10000 100000] [--folder DIR]
"""

import argparse
import csv
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from benchmarks.timing import best_seconds, milliseconds, print_header, print_row, seconds

PARTS = ["mtr", "pmp", "gbx", "hyd cyl", "vlv", "brg", "belt", "hose", "fltr", "prox sw", "fan"]
FAULTS = {
    "leak": ["lkg", "weeping", "oil on floor"],
    "wear": ["noisy", "rumbling", "hi vib"],
    "overload": ["tripped o/l", "running hot", "hi amps"],
    "blockage": ["blkd", "low flow", "jammed"],
}
QUERY = ["--text", "oil dripping from ram", "--machine", "M-7"]
HEADER = ["WO #", "Asset", "Asset Type", "Closed", "Problem", "Cause", "Action", "Total Cost"]


def orders(count: int) -> Iterator[list[object]]:
    """Made up. As in real ones, no two texts are the same, and a quarter name no cause."""
    chance = random.Random(0)
    rare = ["".join(chance.choices("aeioubcdfglmnprst", k=7)) for _ in range(count // 5)]
    for number in range(count):
        part, fault = chance.choice(PARTS), chance.choice(list(FAULTS))
        machine, remark = chance.randrange(500), " ".join(chance.choices(rare, k=4))
        yield [
            *(f"WO-{number}", f"M-{machine}", f"type {machine % 12}"),
            date(2015, 1, 1) + timedelta(chance.randrange(3650)),
            f"{part} {chance.choice(FAULTS[fault])} on line {chance.randrange(30)}, {remark}",
            f"{part} {fault}" if chance.random() > 0.25 else "",
            f"{chance.choice(['repl', 'adj', 'cleaned'])} {part} {chance.choice(rare)}",
            chance.randrange(50, 3000),
        ]


def cbr(*arguments: object) -> None:
    command = [sys.executable, "-c", "from cbr.cli.app import main; main()", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)


def imported(base: Path, rows: Iterator[list[object]]) -> None:
    with base.with_suffix(".csv").open("w", newline="") as file:
        csv.writer(file).writerows([HEADER, *rows])
    taken = seconds(partial(cbr, "import", base, file.name))
    print(f"Imported into {base.name} in {taken:.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000, 100_000])
    parser.add_argument("--folder", type=Path, help="keep the bases here, and use them again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        bases = {f"{size:,}": folder / f"{size}.db" for size in options.sizes}
        for size, base in zip(options.sizes, bases.values(), strict=True):
            if not base.exists():
                imported(base, orders(size))
        first = next(iter(bases))
        long = bases[f"{first} and a 2 MB cell"] = Path(scratch, "long.db")
        shutil.copyfile(bases[first], long)
        log = " ".join(str(row[4]) for row in orders(50_000))[:2_000_000]
        imported(long, iter([["WO-long", "M-7", "type 7", "2025-01-01", log, "mtr wear", "", 1]]))
        times = best_seconds({n: partial(cbr, "diagnose", b, *QUERY) for n, b in bases.items()}, 5)
    print_header("Orders", "Whole process", "Ratio")
    for name, taken in times.items():
        print_row([name, milliseconds(taken), f"{taken / times[first]:.2f}"])


if __name__ == "__main__":
    main()
