"""What a kind of evidence provides. A new one extends NumberKind or TermKind."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from casebase.cells.text import quoted
from casebase.features import FeatureValues, Learned
from cbr.features.extract import Query
from cbr.features.feature import Feature
from cbr.library import Library
from cbr.similarity.gaps import Gaps, NumberGaps, TermGaps
from cbr.similarity.local import KindScores, LocalSimilarity, Measure, Validated
from cbr.similarity.numbers import NumberMeasure
from cbr.similarity.term_search import TermSearch
from cbr.similarity.terms import TermMeasure
from cbr.similarity.word_search import WordSearch

# The user's weight for a kind, or for one of its features.
Weigh = Callable[[Feature | None], float]


class Kind:
    """`name` is its field in the case table; `hint` tells the user how to give it."""

    name: str
    hint: str

    @property
    def measures(self) -> Sequence[Measure]:
        """The local similarities that the default method learns for it."""
        raise NotImplementedError

    def measures_in(self, library: Library) -> Sequence[Measure]:
        """Those same ones, with the views that this library allows."""
        return self.measures

    @property
    def whole_measures(self) -> Sequence[Measure]:
        """Those that can tell all the diagnoses apart."""
        return self.measures

    def read(self, query: Query, channel_positions: Sequence[int]) -> Query:
        """The query with this kind's part of its evidence read and checked."""
        raise NotImplementedError

    def gaps(self, library: Library, weigh: Weigh) -> Gaps:
        """The local similarity for weighted k-NN."""
        raise NotImplementedError

    def title(self, key: str) -> str:
        """A feature's or a term's name among those of other kinds."""
        return f"{self.name}: {key}"

    def comparable(self, query: Query, library: Library) -> np.ndarray | bool:
        """A mask that leaves out the cases whose evidence of this kind does not compare."""
        return True

    def warnings(self, query: Query, library: Library) -> list[str]:
        """What of the query's evidence the stored cases cannot be compared with."""
        return []

    def study(self, library: Library, similarities: Mapping[str, LocalSimilarity]) -> Learned:
        """Anything else that `scores` needs to know, from the fitted measures."""
        return {}

    def scores(
        self,
        query: Query,
        library: Library,
        allowed: np.ndarray,
        measures: Mapping[str, Validated],
        studied: Learned,
    ) -> KindScores | None:
        return measures[self.name].scores(query, allowed) if self.name in measures else None

    def textbook_sign(self, query: Query, library: Library, voters: np.ndarray) -> bool | None:
        """Whether the query shares a sign with simulated voters that holds on real machines too.

        None if this kind's simulated cases need no such sign.
        """
        return None


class NumberKind(Kind):
    """Compared by named numbers and categories, which the base caches."""

    def features(self, content: Any) -> Mapping[str, float | str]:
        """By key. Raise InputError for content that cannot be used."""
        raise NotImplementedError

    def describe(self, key: str) -> Feature:
        return Feature(key, key)

    @property
    def measures(self) -> Sequence[Measure]:
        return [NumberMeasure(self.name, self.name, self.describe)]

    def read(self, query: Query, channel_positions: Sequence[int]) -> Query:
        content = query.evidence.content(self.name)
        return self.given(query, FeatureValues(self.features(content))) if content else query

    def given(self, query: Query, values: FeatureValues, warnings: Sequence[str] = ()) -> Query:
        features = {**query.features, self.name: values}
        return replace(query, features=features, warnings=(*query.warnings, *warnings))

    def warnings(self, query: Query, library: Library) -> list[str]:
        unseen = library.tables[self.name].unseen(query.features[self.name])
        return [
            f"None of the cases compared has {quoted(value)} for {name}. Check its spelling."
            for name, value in unseen.items()
        ]

    def gaps(self, library: Library, weigh: Weigh) -> Gaps:
        weights = np.array([weigh(self.describe(key)) for key in library.tables[self.name].names])
        return NumberGaps(library, self.name, self.describe, self.usual_weights(weights))

    def usual_weights(self, weights: np.ndarray) -> np.ndarray:
        """The kind as a whole weighs as much as one measurement."""
        return weights / len(weights)


class TermKind(Kind):
    """Compared by the terms of its content. A registered kind's are the words of its text."""

    noun = "word"  # for one term
    search: type[TermSearch] = WordSearch

    @property
    def measures(self) -> Sequence[Measure]:
        return [TermMeasure(self.name, self.noun, self.search)]

    def read(self, query: Query, channel_positions: Sequence[int]) -> Query:
        content = query.evidence.content(self.name)
        return replace(query, contents={**query.contents, self.name: content}) if content else query

    def gaps(self, library: Library, weigh: Weigh) -> Gaps:
        search = self.search(library, self.name, self.noun, library.kinds[self.name])
        return TermGaps(search, weigh(None))
