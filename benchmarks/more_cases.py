"""Accuracy by the size of the base, beside plain 25-NN, on ten overlapping simulated classes.

python -m benchmarks.more_cases [--sizes 300 1000 3000 20000 100000] [--queries 2000]
"""

import argparse

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.headline import replies_to
from benchmarks.headline_data import Example
from benchmarks.timing import print_header, print_row
from cbr.evaluate.summary import share

CLASSES, MEASUREMENTS = 10, 8
# The clouds of a class, and the spread of their centres, in units of the noise.
SHAPES = {"one cloud": (1, 1.1), "five clouds": (5, 1.5)}


def drawn(shape, count, seed):
    clouds, spread = SHAPES[shape]
    centres = np.random.default_rng(0).normal(0, spread, (CLASSES * clouds, MEASUREMENTS))
    random = np.random.default_rng(seed)
    cloud = random.integers(len(centres), size=count)
    return (centres[cloud] + random.normal(size=(count, MEASUREMENTS))).round(4), cloud % CLASSES


def examples(values, labels):
    return [
        Example(f"fault {label}", {f"x{at}": value for at, value in enumerate(row)}, None)
        for row, label in zip(values.tolist(), labels, strict=True)
    ]


def accuracies(shape, size, queries):
    """Ours, 25-NN's, and our mean confidence."""
    known, (values, labels) = drawn(shape, size, 1), drawn(shape, queries, 2)
    replies = replies_to(examples(*known), examples(values, labels), {})["default"]
    right = [
        its.ranked[:1] == [f"fault {label}"] for its, label in zip(replies, labels, strict=True)
    ]
    plain = KNeighborsClassifier(25).fit(*known).score(values, labels)
    return np.mean(right), plain, np.mean([each.confidence for each in replies])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[300, 1000, 3000, 20_000, 100_000])
    parser.add_argument("--queries", type=int, default=2000)
    arguments = parser.parse_args()
    print_header("A class is", "Cases", "cbr", "25-NN", "Confidence")
    for shape in SHAPES:
        for size in arguments.sizes:
            print_row([shape, f"{size:,}", *map(share, accuracies(shape, size, arguments.queries))])


if __name__ == "__main__":
    main()
