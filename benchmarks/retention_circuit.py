"""A simulated filter's fault dictionary learns from 1,200 faults, under each retention rule."""

from itertools import product

import numpy as np

import cbr
from benchmarks.retention_common import scratch_base
from benchmarks.timing import print_header, print_row
from casebase.model import Case, Evidence
from cbr.simulate.circuit import GROUP, INSEPARABLE, NOMINAL, circuit_cases, measure

PUBLISHED = {"all-knn": "89%", "drop4": "88%"}  # Pous, Colomer and Melendez (2004)
TOLERATED_MISS = 10  # points of deviation


def dictionary() -> list[Case]:
    """Each part at ±20% and ±50%, the others nominal."""
    return [
        Case(
            Evidence(measurements=dict(measure({part: deviation}))),
            GROUP if part in INSEPARABLE else part,
            severity=f"{100 * (1 / (1 + deviation) - 1 if part == 'R5' else deviation):.1f} %",
        )
        for part, deviation in product(NOMINAL, (-0.5, -0.2, 0.2, 0.5))
    ]


def ask(base: cbr.Base, fault: Case, keep: bool) -> tuple[str | None, bool, bool]:
    """The query, whether its group was right, and whether its deviation was too."""
    answer = base.diagnose(measurements=fault.evidence.measurements, keep=keep)
    best, deviation = answer.diagnoses[0], float(str(fault.severity).removesuffix("%"))
    close = best.severity is not None and abs(best.severity.value - deviation) <= TOLERATED_MISS
    right = best.diagnosis == fault.diagnosis
    return answer.query_id, right, right and close


def main() -> None:
    stream, tests = circuit_cases(1200, seed=1), circuit_cases(800, seed=2)
    print_header("Retention", "Active cases", "Group right", "Deviation right too", "Published")
    for policy in (None, "all", *PUBLISHED):
        with scratch_base(dictionary(), "circuit", policy or "all") as base:
            for fault in stream if policy else ():
                query_id, _, solved = ask(base, fault, keep=True)
                # The published rules are offered only the faults that were not solved.
                if query_id and (policy == "all" or not solved):
                    base.confirm(query_id, fault.diagnosis, severity=fault.severity)
            shares = np.mean([ask(base, fault, keep=False)[1:] for fault in tests], axis=0)
            figures = base.library().active.sum(), *(f"{share:.1%}" for share in shares)
            print_row([policy or "none: the dictionary", *figures, PUBLISHED.get(policy or "", "")])


if __name__ == "__main__":
    main()
