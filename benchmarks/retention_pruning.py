"""What `cbr maintain` and `cbr health` do to clean bases, and to bases with 20% wrong labels.

Each of five training folds is pruned by itself, and has its own seed for the wrong labels.
"""

import numpy as np

from benchmarks.retention_common import FOLDS, cwru, parser, transformers
from benchmarks.timing import print_header, print_row
from cbr.library import Library
from cbr.progress import silent
from cbr.retain.graph import NeighbourGraph
from cbr.retain.pruning import RULES, after_retiring, retirements
from cbr.retain.suspects import judge
from cbr.retain.trial import are_right
from cbr.retrieve.method import Method
from cbr.retrieve.registry import method_named

TABLES = {"cwru": cwru, "transformers": transformers}


def spoiled(library: Library, share: float, seed: int) -> tuple[Library, np.ndarray]:
    """With a share of the diagnoses changed to another at random, and a mask of those."""
    random, size, names = np.random.default_rng(seed), len(library), library.diagnoses
    changed = random.permutation(size) < share * size
    labels = (library.labels + changed * random.integers(1, len(names), size)) % len(names)
    return library.with_column("diagnosis", np.array(names, object)[labels]), changed


def measure(method: Method, training: Library, changed: np.ndarray, tests: Library) -> list[float]:
    survey = NeighbourGraph.of(method, training, silent)
    flagged = judge(survey).suspect
    hits = (flagged & changed).sum()
    figures = [flagged.mean(), hits / max(changed.sum(), 1), hits / max(flagged.sum(), 1)]
    pruned = [after_retiring(training, retirements(rule, survey, {})) for rule in RULES]
    for library in (training, *pruned):
        figures += [np.mean(are_right(method, library, tests, silent)), library.active.mean()]
    return figures


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--tables", nargs="+", choices=TABLES, default=[*TABLES])
    asked = options.parse_args()
    method = method_named(asked.method)
    health = "Flagged %", "Found %", "Precision %"
    print_header("Table", "Wrong labels", *health, "Unpruned (accuracy % / kept %)", *RULES)
    for name in asked.tables:
        library, folds = TABLES[name](asked.data)
        for share in (0, 0.2):
            figures = [
                measure(method, *spoiled(library.take(~held), share, seed), library.take(held))
                for seed, held in enumerate(folds == np.arange(FOLDS)[:, None])
            ]
            flagged, found, precision, *rest = (f"{100 * x:.1f}" for x in np.mean(figures, axis=0))
            pairs = map(" / ".join, zip(rest[::2], rest[1::2], strict=True))
            finding = (found, precision) if share else ("", "")
            print_row([name, f"{share:.0%}", flagged, *finding, *pairs])


if __name__ == "__main__":
    main()
