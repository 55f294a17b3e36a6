"""What ordinary classifiers make of the engine's own features."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from cbr.evaluate.matrix import FeatureMatrix
from cbr.evaluate.replies import Neighbour, Reply
from cbr.features.extract import Query
from cbr.library import Library

VOTERS = 3
TREES = 300
LARGEST = 1e30  # scikit-learn's trees work in float32


@dataclass(frozen=True)
class BaselineModel:
    name: str
    predict: Callable[[Library, FeatureMatrix, np.ndarray, np.ndarray, int], list[Reply]]

    def replies(self, training: Library, queries: Iterable[Query], top: int) -> list[Reply]:
        features = FeatureMatrix.fit(training)
        asked = np.vstack([features.transform_query(query) for query in queries])
        if not asked.shape[1]:
            return [Reply([], 0.0)] * len(asked)
        known, asked = (
            features.filled(each).clip(-LARGEST, LARGEST)
            for each in (features.transform(training), asked)
        )
        return self.predict(training, features, known, asked, top)


def _forest(
    training: Library, features: FeatureMatrix, known: np.ndarray, asked: np.ndarray, top: int
) -> list[Reply]:
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(TREES, random_state=0).fit(known, training.labels)
    return [_reply(training, chances) for chances in forest.predict_proba(asked)]


def _plain_knn(
    training: Library, features: FeatureMatrix, known: np.ndarray, asked: np.ndarray, top: int
) -> list[Reply]:
    """Numbers are standardised, codes and words are tf-idf of unit length; votes go by distance."""
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.neighbors import NearestNeighbors
    from sklearn.preprocessing import StandardScaler

    if numbers := len(features.medians):
        scaler = StandardScaler().fit(known[:, :numbers])
        for matrix in known, asked:
            matrix[:, :numbers] = scaler.transform(matrix[:, :numbers])
    if terms := sum(map(len, features.terms.values())):
        weigher = TfidfTransformer().fit(known[:, -terms:])
        for matrix in known, asked:
            matrix[:, -terms:] = weigher.transform(matrix[:, -terms:]).toarray()
    search = NearestNeighbors(n_neighbors=min(max(VOTERS, top), len(known))).fit(known)
    replies = []
    for distances, rows in zip(*search.kneighbors(asked), strict=True):
        votes = (np.arange(len(rows)) < VOTERS) / (distances + 1e-9)
        votes /= votes.sum()
        columns = (training["id"][rows], training["diagnosis"][rows], 1 / (1 + distances), votes)
        neighbours = list(map(Neighbour, *(column.tolist() for column in columns)))
        chances = np.bincount(training.labels[rows], votes)
        replies.append(_reply(training, chances, neighbours))
    return replies


def _reply(
    training: Library, chances: np.ndarray, neighbours: list[Neighbour] | None = None
) -> Reply:
    order = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances)]
    ranked, faults = [training.diagnoses[label] for label in order], training.faults[order[0]]
    return Reply(
        ranked, float(chances.max()), None, neighbours, faults=faults if faults[1:] else ()
    )


BASELINES = {
    each.name: each
    for each in (BaselineModel("plain-knn", _plain_knn), BaselineModel("forest", _forest))
}
