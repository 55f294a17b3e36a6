"""LiReD's comparison on real hydraulic cycles: LSTM against DTW k-NN, SVM and forest."""

import numpy as np

from benchmarks.models_common import mean_scores, parser, random_tests
from benchmarks.timing import print_header, print_row

PAPERS_LSTM = {"initialiser": "he", "l2": 0.01}
PAPERS_SVM = {"kernel": "sigmoid", "c": 50, "gamma": 0.01}
# With the accuracy and F2 that were published for the authors' own 110 cycles.
CONTESTANTS = {
    "LSTM, the paper's settings": ("untransformed", "lstm", PAPERS_LSTM, "100.0% / 1.000"),
    "LSTM, our defaults": ("untransformed", "lstm", None, ""),
    "DTW 1-NN": ("untransformed", "dtw-knn", {"k": 1, "band": None}, "93.9% / 0.933"),
    "DTW 3-NN": ("untransformed", "dtw-knn", {"k": 3, "band": None}, "93.9% / 0.974"),
    "DTW 5-NN": ("untransformed", "dtw-knn", {"k": 5, "band": None}, "90.9% / 0.961"),
    "SVM, the paper's settings": ("statistics", "svm", PAPERS_SVM, "81.8% / 0.843"),
    "SVM, our defaults": ("statistics", "svm", None, ""),
    "Forest": ("statistics", "forest", None, "81.8% / 0.800"),
}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--runs", type=int, default=3)
    options.add_argument("--every", type=int, default=2, help="take every n-th cycle")
    args = options.parse_args()
    folder, some = args.data / "hydraulic-rig", slice(None, None, args.every)
    sensors = [path for path in sorted(folder.glob("*.txt")) if path.stem != "profile"]
    x = np.stack([np.loadtxt(path, np.float32)[some] for path in sensors], axis=1)
    profile = np.loadtxt(folder / "profile.txt")[some, :4]
    runs = np.r_[0, np.diff(profile, axis=0).any(axis=1).cumsum()]
    faults = {"Pump leak": profile[:, 2] > 0, "Valve lag": profile[:, 1] < 100}
    splits = {"random cycles (leaky)": np.arange(len(x)), "unseen runs": runs}
    print_header("Model", "Published", *(f"{f}, {split}" for f in faults for split in splits))
    for name, (*contestant, published) in CONTESTANTS.items():
        found = [
            mean_scores(*contestant, x, faulty.astype(int), random_tests(groups, args.runs), 1)
            for faulty in faults.values()
            for groups in splits.values()
        ]
        print_row([name, published, *(f"{s['accuracy']:.1%} / {s['f2']:.3f}" for s in found)])


if __name__ == "__main__":
    main()
