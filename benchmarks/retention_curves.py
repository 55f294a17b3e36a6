"""Test, then retain: a base starts small, and each query is answered before it is confirmed."""

from collections.abc import Iterator

import numpy as np

import cbr
from benchmarks.retention_common import cwru, parser, scratch_base
from benchmarks.timing import print_header, print_row
from casebase.model import Case, Evidence
from cbr.engine import curation
from cbr.retain.policies import POLICIES

START, BLOCK, BLOCKS, TESTED = 30, 100, 4, 500

Row = tuple[dict[str, float], str]


def curve(base: cbr.Base, stream: list[Row], tests: list[Row]) -> Iterator[str]:
    """Per block, the share answered rightly and the active cases; and a fixed test at both ends."""

    def is_right(row: Row, keep: bool) -> bool:
        answer = base.diagnose(measurements=row[0], keep=keep)
        if answer.query_id:
            base.confirm(answer.query_id, row[1])
        return answer.diagnoses[0].diagnosis == row[1]

    yield f"{np.mean([is_right(row, False) for row in tests]):.1%}"
    for start in range(0, len(stream), BLOCK):
        right = np.mean([is_right(row, True) for row in stream[start : start + BLOCK]])
        curation.accept(base, [case.id for case in curation.review_queue(base)])
        yield f"{right:.0%} / {base.library().active.sum()}"
    yield f"{np.mean([is_right(row, False) for row in tests]):.1%}"


def main() -> None:
    asked = parser(__doc__).parse_args()
    library, _ = cwru(asked.data)
    order = np.random.default_rng(0).permutation(len(library))
    table = library.tables["measurements"]
    rows = [(dict(table.features(row).values), library["diagnosis"][row]) for row in order]
    blocks = (f"Queries {at * BLOCK + 1}–{(at + 1) * BLOCK}" for at in range(BLOCKS))
    print_header("Policy (right / active cases)", "Test at start", *blocks, "Test at end")
    first = [Case(Evidence(measurements=values), name) for values, name in rows[:START]]
    for policy in POLICIES:
        with scratch_base(first, asked.method, policy) as base:
            print_row([policy, *curve(base, rows[START : START + BLOCK * BLOCKS], rows[-TESTED:])])


if __name__ == "__main__":
    main()
