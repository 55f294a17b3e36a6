"""The local similarity of evidence that is named numbers and categories."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from casebase.features import Learned
from cbr.answer import Reason
from cbr.features.extract import Query
from cbr.features.feature import Feature
from cbr.features.table import vector
from cbr.library import Library
from cbr.similarity.cache import continues, placed_cases
from cbr.similarity.encoding import Encoding
from cbr.similarity.fit_numbers import MOSTLY_TREES, fit_numbers
from cbr.similarity.forest import Forest, ForestView
from cbr.similarity.local import (
    Comparison,
    Explanation,
    LocalSimilarity,
    normalised,
    prior_weights,
    spread_over,
)
from cbr.similarity.plain import PlainView
from cbr.similarity.projection import Projection, ProjectionView
from cbr.similarity.reasons import SHOWN, feature_reason

BATCH = 2000  # cases encoded at a time, to bound memory
MOST_DEVIANT = 0.02  # the share of features that decides how novel a query is
NEAREST_OF_DIAGNOSIS = 30  # enough to show a spread, and near enough to show the local one
POOLED_CASES = 3  # a diagnosis's own spread is steadied by this many cases' worth of the pooled one
SIZE_VARIES_BY = 0.25  # what a fault that was seen once or twice is presumed to vary by
PARTIAL_BELOW = 0.8  # of the usual number of values: validation saw no such queries
MODELS: dict[str, type[Forest | Projection]] = {"forest": Forest, "projection": Projection}


@dataclass(frozen=True)
class NumberMeasure:
    """Of a kind's features, or those that are `wanted`. `ratios` adds those between them."""

    name: str
    kind: str
    describe: Callable[[str], Feature]
    wanted: Callable[[str], bool] = bool
    usual_blend: Sequence[float] = MOSTLY_TREES
    ratios: bool = False
    real_only: bool = False
    # In standard deviations: among many features, chance alone takes one nearly this far.
    threshold_range: tuple[Sequence[float], float] | None = ((4.5, 6.0), np.inf)
    pooled: bool = True
    novel_is_a_guess = False

    def rows(self, library: Library) -> np.ndarray:
        table = library.tables[self.kind]
        rows = table.rows if any(map(self.wanted, table.names)) else table.rows[:0]
        return rows[~library["simulated"][rows]] if self.real_only else rows

    def fit(
        self, library: Library, rows: np.ndarray, trees: int, views: Collection[int]
    ) -> Learned:
        names = list(filter(self.wanted, library.tables[self.kind].names))
        return fit_numbers(library, rows, self.kind, names, trees, views, self.ratios)

    def bind(
        self, state: Learned, library: Library, rows: np.ndarray, earlier: LocalSimilarity | None
    ) -> "NumberSimilarity":
        return NumberSimilarity(self, state, library, rows, earlier)


class NumberSimilarity:
    """The first view is plain distance; the rest are in `state`, made by `fit_numbers`.

    An `earlier` one of the same state saves work if cases were only added since.
    """

    def __init__(
        self,
        measure: NumberMeasure,
        state: Learned,
        library: Library,
        rows: np.ndarray,
        earlier: LocalSimilarity | None = None,
    ) -> None:
        self.library, self.rows, self._state = library, rows, state
        self._kind, self._names = measure.kind, state["names"]
        self._describe = measure.describe
        self._labels = library.labels[rows]
        self._encoding = Encoding(**state["encoding"])
        self._models = [MODELS[view["type"]](**view["model"]) for view in state["views"]]
        self._columns = [self._encoding.main]
        self._columns += [getattr(self._encoding, view["columns"]) for view in state["views"]]
        saved = earlier.placements() if earlier else state.get("placed")
        self._placed = placed_cases(library, rows, saved, self._place, BATCH)
        usual, placed = prior_weights(library, rows, library.active), self._placed["views"]
        main, done = np.empty((len(rows), len(self._encoding.main)), np.float32), 0
        self._fitted: list[ForestView | ProjectionView]
        if isinstance(earlier, NumberSimilarity) and continues(self._placed, earlier.placements()):
            done = len(earlier.rows)
            main[:done] = earlier.plain.values
            self._fitted = [
                v.extended(p, usual) for v, p in zip(earlier._fitted, placed, strict=True)
            ]
        else:
            self._fitted = [m.over(p, usual) for m, p in zip(self._models, placed, strict=True)]
        for start in range(done, len(rows), BATCH):
            values = self._values(library, rows[start : start + BATCH])
            main[start : start + BATCH] = self._encoding.encode_main(values)
        self.plain: PlainView = PlainView(main, state["usual_gap"], state["neighbours"])
        self._views: list[PlainView | ForestView | ProjectionView] = [self.plain, *self._fitted]

    def placements(self) -> Learned:
        return self._placed

    def inputs(self, library: Library, rows: np.ndarray) -> np.ndarray:
        return self._encoding.encode(self._values(library, rows))

    def view_weights(self, inputs: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        prior = prior_weights(self.library, self.rows, allowed)
        shared = self._shared(inputs)
        prior[~np.broadcast_to(shared, (len(inputs), len(prior))).any(axis=0)] = 0
        found = np.empty((len(self._views), len(inputs), len(prior)), np.float32)
        for at, (view, columns) in enumerate(zip(self._views, self._columns, strict=True)):
            found[at] = normalised(view.weights(inputs[:, columns], prior) * shared)
        weights: np.ndarray = found * self._view_weights(inputs)[:, :, None]
        return weights

    def novelty(self, inputs: np.ndarray, labels: Sequence[int]) -> np.ndarray:
        """How far a query's most deviant features are from the diagnosis's best-fitting case.

        The unit is that diagnosis's own standard deviation nearby.
        """
        encoding, found = self._encoding, np.zeros(len(inputs))
        if not len(encoding.numbers):
            return found
        most = max(1, int(MOST_DEVIANT * len(encoding.numbers)))
        squared, shared = self.plain.squared(inputs[:, encoding.main]), self._shared(inputs)
        for at, label in enumerate(labels):
            own = np.flatnonzero((self._labels == label) & (shared[at] > 0))
            own = own[np.argsort(squared[at, own], kind="stable")[:NEAREST_OF_DIAGNOSIS]]
            values = encoding.encode_raw(self._values(self.library, self.rows[own]))
            counts = np.maximum((~np.isnan(values)).sum(axis=0), 1)
            mean = np.nansum(values, axis=0) / counts
            scatter = np.nansum((values - mean) ** 2, axis=0)
            # A case or two cannot show how a fault varies, but it does vary in size.
            scatter += np.maximum(POOLED_CASES - counts, 0) * (SIZE_VARIES_BY * mean) ** 2
            pooled = POOLED_CASES * self._state["usual_variance"]
            deviation = np.sqrt((scatter + pooled) / (counts - 1 + POOLED_CASES))
            # Lacking a value must not make a case the best fit.
            values = np.where(np.isnan(values) & ~np.isnan(values).all(axis=0), mean, values)
            scores = np.abs(values - inputs[at, encoding.raw_numbers]) / deviation
            worst = np.partition(np.nan_to_num(scores), -most, axis=1)[:, -most:].mean(axis=1)
            found[at] = worst.min() if len(own) else 0
        return found

    def compare(self, query: Query, allowed: np.ndarray, blend: np.ndarray) -> Comparison:
        asked = vector(query.features[self._kind], self._names)
        # A category that no case has would send the trees one way by chance.
        unseen = self.library.tables[self._kind].unseen(query.features[self._kind])
        known = np.where([name in unseen for name in self._names], np.nan, asked)
        inputs, blend = self._encoding.encode(known[None]), blend[blend > 0]  # those were fitted
        weights = normalised(blend @ self.view_weights(inputs, allowed)[:, 0])
        [squared] = self.plain.squared(inputs[:, self._encoding.main])
        close = self.rows[(squared < 1e-3) & allowed[self.rows]]
        stored = self._values(self.library, close)
        twins = np.zeros(len(self.library), bool)
        twins[close] = ((stored == asked) | (np.isnan(stored) & np.isnan(asked))).all(axis=1)
        shares_any = self._shared(inputs)[0] > 0
        return Comparison(
            spread_over(self.library, self.rows, weights),
            twins,
            np.count_nonzero(~np.isnan(known)) < PARTIAL_BELOW * self._state["usual_count"],
            partial(
                self._explain,
                query,
                inputs[0],
                normalised(blend * self._view_weights(inputs)[:, 0]),
            ),
            lambda label: float(self.novelty(inputs, [label])[0]),
            comparable=None if shares_any.all() else self._labels[np.flatnonzero(shares_any)],
        )

    def distances(self, query: Query) -> np.ndarray:
        """The plain squared distance to each of `rows`."""
        asked = vector(query.features[self._kind], self._names)
        squared: np.ndarray = self.plain.squared(self._encoding.encode_main(asked[None]))[0]
        return squared

    def _values(self, library: Library, rows: np.ndarray) -> np.ndarray:
        return library.tables[self._kind].matrix(rows, self._names)

    def _place(self, rows: np.ndarray) -> list[np.ndarray]:
        """A stored case is taken to be typical of its diagnosis in whatever it lacks."""
        inputs = self.inputs(self.library, rows)
        if np.isnan(inputs).any():
            known = {name: at for at, name in enumerate(self._state["diagnoses"])}
            typical = np.vstack([self._state["typical"], np.zeros(inputs.shape[1], np.float32)])
            its = [known.get(name, -1) for name in self.library["diagnosis"][rows]]
            inputs = np.where(np.isnan(inputs), typical[its], inputs)
        pairs = zip(self._models, self._columns[1:], strict=True)
        return [model.place(inputs[:, columns]) for model, columns in pairs]

    def _shared(self, inputs: np.ndarray) -> np.ndarray:
        """The share of each query's values that each case has."""
        known = ~np.isnan(inputs[:, self._encoding.main])
        counts = known.sum(axis=1, keepdims=True)
        lacking = 0 if self.plain.missing is None else known @ self.plain.missing.T
        shared: np.ndarray = (counts - lacking) / np.maximum(counts, 1)
        return shared

    def _view_weights(self, inputs: np.ndarray) -> np.ndarray:
        """Views × queries. A projection balances its features, so a few missing ones spoil it."""
        weights = np.ones((len(self._views), len(inputs)), np.float32)
        for at, model in enumerate(self._models, 1):
            if isinstance(model, Projection):
                weights[at] = model.coverage(inputs[:, self._columns[at]]) ** 8
        return weights

    def _explain(
        self, query: Query, asked: np.ndarray, blend: np.ndarray, rows: np.ndarray
    ) -> Explanation:
        cases, stored = np.searchsorted(self.rows, rows), self.inputs(self.library, rows)
        similarities, parts = np.zeros(len(rows)), np.zeros(stored.shape)
        for view, columns, weight in zip(self._views, self._columns, blend, strict=True):
            alike, its_parts = view.explain(asked[columns], cases, stored[:, columns])
            similarities += weight * alike
            its_parts = normalised(its_parts * ~np.isnan(stored[:, columns]))
            parts[:, columns] += weight * alike[:, None] * its_parts
        shares = np.zeros((self._encoding.sources.max() + 1, len(rows)))
        np.add.at(shares, self._encoding.sources, normalised(parts).T)
        best = np.argsort(-shares.T, kind="stable")[:, :SHOWN]
        ranked = np.take_along_axis(shares.T, best, axis=1).tolist()

        def reasons(at: int, total: float) -> list[Reason]:
            pairs = zip(best[at].tolist(), ranked[at], strict=True)
            return [
                self._reason(query, rows[at], each, total * part) for each, part in pairs if part
            ]

        shared = np.broadcast_to(self._shared(asked[None])[0], len(self.rows))
        return Explanation(similarities * shared[cases], reasons)

    def _reason(self, query: Query, row: int, source: int, share: float) -> Reason:
        if source < len(self._names):
            feature = self._describe(self._names[source])
            return feature_reason(self.library, query, self._kind, feature, row, share)
        above, below = (
            self._reason(query, row, feature, share)
            for feature in self._encoding.ratios[source - len(self._names)]
        )
        return Reason(
            f"ratio of {above.feature} to {below.feature}",
            _ratio(above.query, below.query),
            _ratio(above.case, below.case),
            None,
            float(share),
        )


def _ratio(above: object, below: object) -> float | str:
    if isinstance(above, float) and isinstance(below, float) and below:
        return float(f"{above / below:.4g}")
    return f"{above} to {below}"
