"""Hadi et al. (2023) on the CWRU feature table: the whole of `cbr models rank`, nested."""

import csv
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.model_selection import StratifiedKFold

import cbr
from benchmarks.models_common import parser
from benchmarks.timing import print_header, print_row
from casebase.model import Case, Evidence
from cbr.models.automl import rank_models, use_model
from cbr.models.opinion import chosen_model
from cbr.models.plan import Plan, Priorities

MODELS = "forest", "extra-trees", "svm", "knn", "dense"
OFFSET = "mean", "form"  # these follow the sensor's offset, which tells the recordings apart


def nested(rows, diagnoses, folds, trials) -> tuple[list[float], Counter]:
    """Per fold, the accuracy of the model that was chosen without seeing it."""
    accuracies, winners = [], Counter()
    evidence = [Evidence(measurements=row) for row in rows]
    plan = Plan(models=MODELS, trials=trials, budget=3600)
    for learning, held in folds:
        with TemporaryDirectory() as folder, cbr.open(Path(folder) / "b.db", create=True) as base:
            base.import_cases((Case(evidence[at], diagnoses[at]) for at in learning), "rows")
            # Without a weight on time, the choice is the same on every computer.
            rank_models(base, plan, Priorities({"train_time": 0, "predict_time": 0}), use=False)
            use_model(base)
            model = chosen_model(base)
            answers = (model.probabilities(base.query(evidence[at])).argmax() for at in held)
            right = [
                model.diagnoses[a] == diagnoses[at] for a, at in zip(answers, held, strict=True)
            ]
        accuracies.append(np.mean(right))
        winners[model.name.removeprefix("features/")] += 1
    return accuracies, winners


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--trials", type=int, default=6)
    args = options.parse_args()
    with (args.data / "cwru-features-48k/feature_time_48k_2048_load_1.csv").open() as file:
        table = list(csv.DictReader(file))
    faults = [row.pop("fault") for row in table]
    rows = [{name: float(value) for name, value in row.items()} for row in table]
    plain = [{name: v for name, v in row.items() if name not in OFFSET} for row in rows]
    place = np.arange(len(rows)) % faults.count(faults[0])
    shuffled = list(StratifiedKFold(5, shuffle=True, random_state=0).split(rows, faults))
    in_time = [(np.flatnonzero(place < 160), np.flatnonzero(place >= 160))]
    kinds, sizes = np.array([fault.split("_")[:2] for fault in faults]).T
    faulty = kinds != "Normal"
    bearings = [
        (np.flatnonzero(faulty & (sizes != size)), np.flatnonzero(sizes == size))
        for size in sorted(set(sizes[faulty]))
    ]
    experiments = {
        "Random rows, 5 folds (leaky)": (rows, faults, shuffled, args.trials),
        "The last 70 rows of each recording (leaky)": (rows, faults, in_time, args.trials),
        "The same without `mean` and `form`": (plain, faults, in_time, args.trials),
        "Unseen bearings, 3 kinds of fault, untuned": (rows, kinds.tolist(), bearings, 0),
    }
    print_header("Held out", "Accuracy", "Range over folds", "Chosen")
    for title, experiment in experiments.items():
        found, winners = nested(*experiment)
        spread = f"{min(found):.1%} to {max(found):.1%}" if len(found) > 1 else ""
        chosen = ", ".join(f"{name} ×{count}" for name, count in winners.most_common())
        print_row([title, f"{np.mean(found):.1%}", spread, chosen])


if __name__ == "__main__":
    main()
