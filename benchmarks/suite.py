"""The default settings on a wide suite, beside a forest, gradient boosting and a tuned k-NN.

python -m benchmarks.suite [--data FOLDER] working | held-back | SPLIT ...
"""

import warnings
from functools import partial

import numpy as np
from scipy.stats import rankdata
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.feature_selection import f_classif
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from benchmarks.headline import measure, parser_with_data
from benchmarks.suite_splits import HALVES, SPLITS
from benchmarks.timing import print_header, print_row
from cbr.evaluate.baselines import BaselineModel
from cbr.evaluate.replies import Reply
from cbr.evaluate.summary import share
from cbr.folds import assign_folds, validation_groups

NEIGHBOURS = (1, 3, 5, 9, 15, 25, 45)
MOST_BOOSTED = 300  # the most telling columns; thousands of runs of letters take it minutes


def forest(training, features, known, asked):
    return RandomForestClassifier(300, random_state=0).fit(known, training.labels).predict(asked)


def boosting(training, features, known, asked):
    """The usual 20 cases to a leaf would leave a small base, or a rare word, without a split."""
    leaf = int(np.clip(len(known) // 100, 2, 20))
    used = np.argsort(-np.nan_to_num(f_classif(known, training.labels)[0]))[:MOST_BOOSTED]
    model = HistGradientBoostingClassifier(
        min_samples_leaf=leaf,
        max_depth=6,
        max_features=0.3,
        max_bins=63,
        l2_regularization=1,
        random_state=0,
    )
    return model.fit(known[:, used], training.labels).predict(asked[:, used])


def tuned_knn(training, features, known, asked):
    """Numbers are standardised and terms are tf-idf. Its folds are those that the engine uses."""
    both, terms = np.vstack([known, asked]), sum(map(len, features.terms.values()))
    if numbers := len(features.medians):
        both[:, :numbers] = StandardScaler().fit(known[:, :numbers]).transform(both[:, :numbers])
    if terms:
        weigher = TfidfTransformer().fit(known[:, -terms:])
        both[:, -terms:] = weigher.transform(both[:, -terms:]).toarray()
    folds = assign_folds(training.labels, validation_groups(training), 5)
    most = len(folds) - np.bincount(folds).max()
    grid = {"n_neighbors": [k for k in NEIGHBOURS if k <= most], "weights": ["distance", "uniform"]}
    search = GridSearchCV(KNeighborsClassifier(), grid, cv=PredefinedSplit(folds))
    return search.fit(both[: len(known)], training.labels).predict(both[len(known) :])


def _replies(peer, training, features, known, asked, top):
    labels = peer(training, features, known, asked)
    return [Reply([training.diagnoses[label]], 1.0) for label in labels]


PEERS = {
    name: BaselineModel(name, partial(_replies, peer))
    for name, peer in {"Forest": forest, "Boosting": boosting, "k-NN": tuned_knn}.items()
}


def main():
    parser = parser_with_data(__doc__)
    parser.add_argument("names", nargs="+", choices=[*HALVES, *SPLITS], metavar="HALF|SPLIT")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn")  # about constant columns
    honesty = ["Confidence", "`match`", "Right when `match`"]
    print_header("Split", "n", "cbr", *PEERS, "Lead, in points", *honesty)
    accuracies = []
    for name in (split for each in arguments.names for split in HALVES.get(each, [each])):
        scores, _ = measure(SPLITS[name](arguments.data), False, PEERS)
        ours = scores["default"]
        accuracies.append(its := [scores[each].accuracy for each in ("default", *PEERS)])
        shares = map(share, (ours.mean_confidence, ours.match_rate, ours.match_accuracy))
        lead = f"{100 * (its[0] - max(its[1:])):+.1f}"
        print_row([name, ours.n, *map(share, its), lead, *(each or "–" for each in shares)])
    ranks = rankdata(-np.array(accuracies), axis=1).mean(axis=0)
    print_row(["Mean", "", *map(share, np.mean(accuracies, axis=0)), *[""] * 4])
    print_row(["Mean rank", "", *(f"{rank:.2f}" for rank in ranks), *[""] * 4])


if __name__ == "__main__":
    main()
