"""Sun, Huang and Yeh (2022) on raw CWRU windows: preprocessing, twelve networks, weight sweep."""

import csv
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from benchmarks.models_common import mean_scores, parser, random_tests
from benchmarks.timing import milliseconds, print_header, print_row
from cbr.models.topsis import closeness, ranks, sweep, sweep_table

WINDOW = 256
# Accuracy in their Table 2.
PREPROCESSINGS = {
    "fft": 1.0,
    "wavelet-1": 0.888,
    "wavelet-2": 0.8704,
    "wavelet-3": 0.8394,
    "wavelet-approximation": 0.861,
    "untransformed": 0.8477,
}
CRITERIA = "accuracy", "precision", "recall", "f1", "train_time", "predict_time"
COSTS = [name.endswith("time") for name in CRITERIA]


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open() as file:
        return list(csv.DictReader(file))


def windows(folder: Path, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """With each one's kind of fault and its size. The one healthy recording cannot be split."""
    faulty = [row for row in rows_of(folder / "manifest.csv") if row["severity"]]
    parts = []
    for row in faulty:
        signal = loadmat(folder / row["recording"])[row["channel"]].ravel()
        starts = np.linspace(0, len(signal) - WINDOW, count).astype(int)
        parts += [signal[None, at : at + WINDOW] for at in starts]
    kinds, sizes = (
        np.unique([row[field] for row in faulty], return_inverse=True)[1].repeat(count)
        for field in ("diagnosis", "severity")
    )
    return np.array(parts, np.float32), kinds, sizes


def network(name: str, epochs: int) -> tuple[str, dict]:
    """From its name in their Table 3, such as 2-MLP(100,100)."""
    kind, _, sizes = name.rstrip(")").partition("(")
    layers = [int(size) for size in sizes.split(",")]
    if kind == "RNN":
        return "rnn", {"units": layers[0], "steps": 16, "epochs": epochs, "batch": 64}
    if kind == "AE":
        return "autoencoder", {"layers": layers, "epochs": epochs}
    return "dense", {"layers": layers}


def print_sweep(names: list[str], values: np.ndarray, title: str) -> None:
    """As in their Figure 2: the six best, on accuracy against training time."""
    top = np.flatnonzero(ranks(closeness(values, [1] * len(CRITERIA), COSTS)) <= 6)
    swept = sweep(values[np.ix_(top, [0, 4])], [1, 1], [False, True])
    _, rows = sweep_table([names[at] for at in top], swept, "accuracy")
    print_row([title, "; ".join(f"{winner} at {shares}" for shares, winner in rows)])


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--windows", type=int, default=100, help="per recording")
    options.add_argument("--runs", type=int, default=2, help="random splits; the paper has 10")
    options.add_argument("--epochs", type=int, default=8, help="for the RNNs and autoencoders")
    args = options.parse_args()
    x, kinds, sizes = windows(args.data / "cwru-12k-drive-end", args.windows)
    splits = random_tests(np.arange(len(x)), args.runs), [sizes == size for size in set(sizes)]

    print_header("Preprocessing", "Published", "Random windows (leaky)", "Unseen bearings")
    for name, published in PREPROCESSINGS.items():
        found = (mean_scores(name, "mlp-2", None, x, kinds, tests) for tests in splits)
        print_row([name, f"{published:.1%}", *(f"{each['accuracy']:.1%}" for each in found)])

    paper = rows_of(args.data / "reference/afdm_table3.csv")
    names = [row["model"] for row in paper]
    pairs = [network(name, args.epochs) for name in names]
    tables = []
    for tests in splits:
        found = [mean_scores("untransformed", *pair, x, kinds, tests) for pair in pairs]
        tables.append(np.array([[each[name] for name in CRITERIA] for each in found]))
    places = [ranks(closeness(table, [1] * len(CRITERIA), COSTS)) for table in tables]
    sides = "Published (rank)", "Random windows, leaky (rank)", "Unseen bearings (rank)"
    print_header("Network", *sides, "Training", "One prediction")
    for at, row in enumerate(paper):
        ours = (f"{t[at, 0]:.1%} ({place[at]})" for t, place in zip(tables, places, strict=True))
        times = f"{tables[0][at, 4]:.1f} s", milliseconds(tables[0][at, 5])
        print_row([names[at], f"{float(row['accuracy']):.1%} ({row['rank']})", *ours, *times])

    print_header("Sweep", "Winner, by the weight on accuracy")
    print_sweep(names, np.array([list(row.values())[1:7] for row in paper], float), "Published")
    for table, title in zip(tables, ("Random windows (leaky)", "Unseen bearings"), strict=True):
        print_sweep(names, table, title)


if __name__ == "__main__":
    main()
