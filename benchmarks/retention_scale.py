"""Time and peak memory of DROP4 on many simulated cases."""

import argparse
import resource
import time

import numpy as np

from benchmarks.timing import print_header, print_row
from cbr import NearestCases, retain

CLASSES, FEATURES, TESTED = 10, 8, 2000


def simulate(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Overlapping Gaussian classes."""
    random = np.random.default_rng(0)
    centres, y = random.normal(0, 1.5, (CLASSES, FEATURES)), random.integers(0, CLASSES, size)
    return random.normal(centres[y]), y


def accuracy(X: np.ndarray, y: np.ndarray, queries: np.ndarray, truth: np.ndarray) -> float:
    first, second, third = y[NearestCases().fit(X).kneighbors(queries, 3)[1]].T
    return float(np.mean(np.where(second == third, second, first) == truth))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=100_000)
    size = parser.parse_args().cases
    X, y = simulate(size + TESTED)
    test = X[size:], y[size:]
    before = accuracy(X[:size], y[:size], *test)
    start = time.process_time()
    kept = retain.drop4(X[:size], y[:size])
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    after = accuracy(X[kept], y[kept], *test)
    print_header("Cases", "Kept", "Accuracy before", "After", "CPU time", "Peak memory")
    shares = (f"{share:.1%}" for share in (len(kept) / size, before, after))
    print_row([f"{size:,}", *shares, f"{seconds:.0f} s", f"{peak:,.0f} MB"])


if __name__ == "__main__":
    main()
