"""The fuzzy classifier on Iris and Wine, beside a forest: accuracy and the number of rules."""

import numpy as np
from sklearn.datasets import load_iris, load_wine
from sklearn.model_selection import RepeatedStratifiedKFold

from benchmarks.timing import print_header, print_row
from cbr.models.fuzzy.classifier import train_fuzzy
from cbr.models.kinds.trees import train_forest


def main() -> None:
    print_header("Data", "Fuzzy rules", "Rules kept, of 9", "Forest")
    for name, load in ("Iris", load_iris), ("Wine", load_wine):
        (x, labels), found = load(return_X_y=True), []
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
        for fit, held in folds.split(x, labels):
            models = [train(x[fit], labels[fit], 0) for train in (train_fuzzy, train_forest)]
            answers = [model.probabilities(x[held]).argmax(axis=1) for model in models]
            found.append([*np.mean(answers == labels[held], axis=1), len(models[0].rules)])
        fuzzy, forest, rules = np.mean(found, axis=0)
        print_row([name, f"{fuzzy:.1%}", f"{rules:.1f}", f"{forest:.1%}"])


if __name__ == "__main__":
    main()
