"""Does a base survive kills and crowds? `python -m benchmarks.durability`

Needs `fork` and mosquitto. Exits with an error if a case or an alarm was lost or a base damaged.
"""

import argparse
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.durability_alarms import kill_monitors
from benchmarks.durability_crowd import READERS, WRITERS, crowd
from benchmarks.durability_kills import kill_each_operation
from benchmarks.timing import print_header, print_row

OUTCOMES = ("acknowledged", "lost", "damaged")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=60, help="for each of five operations")
    parser.add_argument("--crowds", type=int, default=10, help="races to create a base")
    parser.add_argument("--rounds", type=int, default=3, help="of work for each process")
    parser.add_argument("--alarms", type=int, default=20, help="kills of a monitor")
    arguments = parser.parse_args()
    total = Counter[str]()
    with TemporaryDirectory() as folder:
        print_header("Operation", "Kills", "Mid-write", "Acknowledged", "Lost", "Damaged")
        for name, seen in kill_each_operation(Path(folder), arguments.kills):
            print_row([name, *(seen[each] for each in ("kills", "mid-write", *OUTCOMES))])
            total += seen
        seen = Counter[str]()
        for number in range(arguments.crowds):
            seen += crowd(Path(folder, f"crowd{number}.db"), arguments.rounds)
        print_header("Races", "Writers", "Readers", "Cases acknowledged", "Lost", "Damaged")
        print_row([arguments.crowds, WRITERS, READERS, *(seen[each] for each in OUTCOMES)])
        total += seen
        seen = kill_monitors(Path(folder), arguments.alarms)
        print_header("Monitors killed", "Before the messages were stored", "Lost", "Repeated")
        print_row(seen[each] for each in ("kills", "before it was stored", "lost", "repeated"))
        total += seen
    if total["lost"] or total["damaged"] or total["repeated"]:
        raise SystemExit("A case or an alarm was lost or repeated, or a base was damaged.")


if __name__ == "__main__":
    main()
