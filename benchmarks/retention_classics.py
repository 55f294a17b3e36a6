"""Accuracy and storage of the pruning rules on classic UCI tables: 10-fold, HVDM, k = 3."""

import csv
import re
from pathlib import Path

import numpy as np

from benchmarks.retention_common import parser
from benchmarks.timing import print_header, print_row
from cbr import retain
from cbr.folds import assign_folds, numbered
from cbr.retrieve.reduction.neighbours import NeighbourLists

RULES = {"k-NN": None, "All-KNN": retain.all_knn, "DROP4": retain.drop4, "IB3": retain.ib3}
NOT_EVIDENCE = {"zoo": 1, "vowel": 3}  # leading columns


def load(path: Path) -> tuple[np.ndarray, np.ndarray, list[int]]:
    lines = [line.strip() for line in path.read_text("latin-1").splitlines()]
    is_nominal = ["{" in line for line in lines if re.match("@attribute", line, re.IGNORECASE)]
    lines = [line for line in lines if line and line[0] not in "%@"][0 if is_nominal else 1 :]
    cells = np.char.strip(np.array(list(csv.reader(lines, quotechar="'", skipinitialspace=True))))
    label = 0 if path.stem == "wine" else cells.shape[1] - 1
    used = [at for at in range(NOT_EVIDENCE.get(path.stem, 0), cells.shape[1]) if at != label]
    nominal = [place for place, at in enumerate(used) if is_nominal and is_nominal[at]]
    table, missing = cells[:, used].astype(object), cells[:, used] == "?"
    for column in nominal:
        table[:, column] = numbered(table[:, column])
    table[missing] = np.nan
    return table.astype(float), numbered(cells[:, label]), nominal


def cross_validate(X: np.ndarray, y: np.ndarray, nominal: list[int]) -> np.ndarray:
    """Per rule, the percentages right and kept."""
    order = np.random.default_rng(0).permutation(len(y))
    X, y = X[order], y[order]
    folds, scores = assign_folds(y, np.arange(len(y)), 10), []
    for fold in range(10):
        train, test = folds != fold, folds == fold
        distances = retain.Distance.fit(X[train], y[train], "hvdm", nominal).between(
            X[test], X[train]
        )
        for name, rule in RULES.items():
            kept = rule(X[train], y[train], nominal=nominal) if rule else np.arange(train.sum())
            rows = kept[np.argsort(distances[:, kept], axis=1, kind="stable")[:, :3]]
            lists = NeighbourLists(
                rows, np.take_along_axis(distances, rows, 1), np.ones(rows.shape)
            )
            found = lists.winners(y[train], 1 if name == "IB3" else 3)
            scores.append([np.mean(found == y[test]), len(kept) / train.sum()])
    return 100 * np.reshape(scores, (10, len(RULES), 2)).mean(axis=0)


def main() -> None:
    folder = parser(__doc__, method=False).parse_args().data / "uci-reduction-classics"
    print_header("Table (accuracy % / kept %)", *RULES)
    results = []
    for path in sorted([*folder.glob("*.arff"), *folder.glob("*.data")]):
        results.append(cross_validate(*load(path)))
        print_row([path.stem, *(f"{right:.1f} / {kept:.1f}" for right, kept in results[-1])])
    print_row(["Mean", *(f"{right:.1f} / {kept:.1f}" for right, kept in np.mean(results, axis=0))])


if __name__ == "__main__":
    main()
