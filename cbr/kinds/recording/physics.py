"""Judging a recording by what carries over: its impacts and the size of its tones, each apart.

A bearing's impacts and a rotor's tones add up without disturbing each other. So each is asked
about on its own, and two faults are found where no case had both.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from casebase.features import Learned
from casebase.model import RECORDING
from cbr.answer import Reason
from cbr.features.doubts import OF_A_LINE
from cbr.features.extract import Aspect, Query, Sign
from cbr.features.feature import Role
from cbr.features.recording import catalogue
from cbr.features.recording.catalogue import (
    CLEAR,
    LARGEST_TONE,
    STRONGEST,
    TONE_RISE,
    VELOCITY_RMS,
    describe,
    has_clear_line,
)
from cbr.kinds.recording import sizes
from cbr.kinds.recording.baselines import DOUBLED
from cbr.kinds.recording.sizes import SHARES, SIZES
from cbr.kinds.recording.tones import chance_of_fault, with_sign
from cbr.library import Library
from cbr.similarity.local import Explanation, KindScores, Validated, normalised

UNSTATED_PART = 0.3  # of a fault's odds; beside another fault, it is not sought at all
HEALTHY_THOUGH_RISEN = 0.2  # of its odds, when a sign stands 10 dB above all healthy readings


@dataclass(frozen=True, eq=False)
class Physics:
    """`alike` masks the cases that the query's signature resembles, on a machine that it knows."""

    query: Query
    library: Library
    allowed: np.ndarray
    portable: Validated | None
    by_tones: Validated | None
    studied: Learned
    alike: np.ndarray | None = None

    @cached_property
    def scores(self) -> KindScores | None:
        """The tones' verdict, with what they leave open shared out by the other signs."""
        share, healthy = self._tonal_share, self.library["healthy"]
        others = None if self.query.aspect == "tones" else self._others
        if share is None and not self.query.aspect:
            return others
        tonal = frozenset(name for name, sign in self.studied["signs"].items() if sign == "tones")
        impacts_lead = others and (share or 0) < 0.5 < others.comparison.weights[~healthy].sum()
        if share is None or self.query.aspect == "impacts" or impacts_lead:
            return others and replace(others, unjudged=tonal)
        tones, others = self._by_tones(self._with("tones")), others or self._by_tones(healthy)
        if not (tones and others):
            return tones or others
        if share < 0.5:
            only = with_sign(self.library, self.studied["signs"], "tones", all)
            return replace(_mixed(tones, others, only, share), unjudged=tonal)
        return replace(
            _mixed(tones, others, self._with("tones"), share), unjudged=self._faults - tonal
        )

    def aspects(self) -> Iterator[Aspect]:
        """The further questions that the query's signs raise."""
        query = self.query
        if query.aspect:
            return
        alone = replace(query, features={RECORDING: query.features[RECORDING]}, contents={})
        if (self._tonal_share or 0) > 0.5:
            doubts = tuple(each for each in query.doubts if each.rule not in OF_A_LINE)
            yield self._aspect(replace(alone, aspect="tones", doubts=doubts), "tones")
            if not has_clear_line(query.features[RECORDING].values):
                yield self._aspect(replace(alone, aspect="impacts"), None)
        if not query.lines and has_clear_line(query.features[RECORDING].values):  # a stored case
            yield self._aspect(replace(alone, aspect="impacts"), "bearing line")
        for number, line in enumerate(query.lines):
            if has_clear_line(line.features):
                its = replace(alone.with_line(line), aspect="impacts")
                yield self._aspect(its, "bearing line", another=number > 0)

    def _aspect(self, query: Query, sign: Sign | None, another: bool = False) -> Aspect:
        faults = frozenset(each for each in self._faults if self.studied["signs"].get(each) == sign)
        return Aspect(query, sign, faults, another)

    @cached_property
    def _faults(self) -> frozenset[str]:
        labels = np.unique(self.library.labels[~self.library["healthy"]])
        return frozenset(fault for label in labels for fault in self.library.faults[label])

    def contradicts(self, label: int) -> bool:
        """Whether a diagnosis is health despite a plain sign, or a fault whose sign has gone.

        A signature mostly tells the machine, and so names whatever that machine usually was.
        """
        query, library, share = self.query, self.library, self._tonal_share
        its = (library.labels == label) & ~library["simulated"]
        grown, ringing = any(line.grown for line in query.lines), self._with("bearing line")
        if library["healthy"][its].any():
            values = query.features[RECORDING].values
            theirs = library.tables[RECORDING].matrix(np.flatnonzero(its), [STRONGEST])
            rings = (
                has_clear_line(values)
                and float(values[STRONGEST]) > np.nan_to_num(theirs).max() + DOUBLED
            )
            return (share or 0) > 0.5 or bool((grown or rings) and ringing.any())
        if self._with("tones")[its].any() and share is not None and share < 0.1:
            return True
        return bool(query.risen.nothing and not grown and ringing[its].any())

    def is_novel(self, winners: np.ndarray) -> bool:
        """Whether the query is far louder than its healthy winners, or led by another tone."""
        if (winners & self.library["healthy"]).any() and VELOCITY_RMS in self._sizes:
            [level] = self._in_decibels(VELOCITY_RMS)
            theirs = sizes.sizes_of(self.library, np.flatnonzero(winners), VELOCITY_RMS)
            return bool(level > np.maximum(np.fmax.reduce(theirs) + DOUBLED, 0))
        if not ((winners & self._with("tones")).any() and SHARES[0] in self._sizes):
            return False
        leading = max(SHARES, key=self._sizes.__getitem__)
        theirs = (
            sizes.sized(self.library).tables[RECORDING].matrix(np.flatnonzero(winners), [leading])
        )
        return bool(np.fmax.reduce(theirs[:, 0]) < float(self._sizes[leading]) / 2)

    @cached_property
    def _sizes(self) -> Mapping[str, float | str]:
        return self._sized.features[RECORDING].values

    @cached_property
    def _sized(self) -> Query:
        return sizes.sized_query(self.query)

    @cached_property
    def _tonal_share(self) -> float | None:
        """The chance of a fault that shows in the tones; None if their size is not known."""
        levels = self.studied["levels"]
        key = next((key for key in SIZES if key in levels and key in self._sizes), None)
        if key is None or self.by_tones is None:
            return None
        [size] = self._in_decibels(key)
        if key == TONE_RISE and LARGEST_TONE in levels and LARGEST_TONE in self._sizes:
            # A small tone comes and goes more freely, so it must rise further.
            [below] = self._in_decibels(LARGEST_TONE) - levels[LARGEST_TONE] + DOUBLED
            size += min(below / 2, 0)
        if key == LARGEST_TONE and self.alike is not None:
            # This very machine has been as loud, and it is known what that meant.
            theirs = sizes.sizes_of(self.library, np.flatnonzero(self.alike), key)
            if (np.abs(theirs - size) < DOUBLED).any():
                return float(self._with("tones")[self.alike].any())
        return float(chance_of_fault(size, levels[key]))

    def _in_decibels(self, key: str) -> np.ndarray:
        return sizes.in_decibels(key, np.array([self._sizes[key]]), [self.query.places])

    def _by_tones(self, among: np.ndarray) -> KindScores | None:
        assert self.by_tones
        return self.by_tones.scores(self._sized, self.allowed & among)

    @cached_property
    def _others(self) -> KindScores | None:
        query, allowed, found = self.query, self.allowed, self.query.features[RECORDING]
        sized, ringing = self._tonal_share is not None, self._with("bearing line")
        tonal = with_sign(self.library, self.studied["signs"], "tones", all)
        if catalogue.IMPULSIVENESS not in found.values and not query.lines:  # only tones can show
            if sized:
                return None
            allowed = allowed & (tonal | self.library["healthy"] if tonal.any() else ~ringing)
        if sized or query.aspect or (query.lines and not any(map(_is_tone, found.values))):
            allowed = allowed & ~tonal
            rest = {key: value for key, value in found.values.items() if not _is_tone(key)}
            query = replace(query, features={RECORDING: replace(found, values=rest)})
        if query.lines and (allowed & ringing).any():
            line, library = query.lines[0], self.library
            if line.grown:
                allowed = allowed & ringing
            elif line.stated and line.height > max(CLEAR, line.features[catalogue.SLOW_IMPACTS]):
                # A bad tooth on a slow shaft has harmonics everywhere, but none above its own.
                allowed = allowed & (ringing | tonal | library["healthy"] | ~library["simulated"])
        scores = self.portable.scores(query, allowed) if self.portable else None
        if scores is None:
            return None
        odds = np.where(self._of_unstated_parts, 0 if query.aspect else UNSTATED_PART, 1.0)
        odds[self.library["healthy"] & query.risen.impacts & (not query.aspect)] = (
            HEALTHY_THOUGH_RISEN
        )
        comparison = replace(
            scores.comparison, weights=normalised(odds * scores.comparison.weights)
        )
        # The tones that were left out say nothing about the diagnoses that are left in.
        whole = catalogue.IMPULSIVENESS in found.values and bool(query.lines)
        return replace(
            scores, comparison=replace(comparison, partial=comparison.partial and not whole)
        )

    @property
    def _of_unstated_parts(self) -> np.ndarray:
        """A mask of the textbook faults of gears or vanes that this machine is not said to have."""
        stated = {name for place in self.query.places for name in place.tones}
        names = [n for n, parts in self.studied["parts"].items() if not stated.issuperset(parts)]
        its = np.isin(self.library.diagnoses, names)[self.library.labels]
        found: np.ndarray = its & self.library["simulated"]
        return found

    def _with(self, sign: Sign) -> np.ndarray:
        return with_sign(self.library, self.studied["signs"], sign)


def _is_tone(key: str) -> bool:
    return describe(key).role is Role.SHAFT_ORDER or key in catalogue.OTHER_TONES


def _mixed(tones: KindScores, others: KindScores, tonal: np.ndarray, share: float) -> KindScores:
    """The cases in the mask `tonal` are scored and explained by `tones`, the rest by `others`."""
    lead = tones if share >= 0.5 else others

    def explain(rows: np.ndarray) -> Explanation:
        sides = [
            tones.comparison.explain(rows[tonal[rows]]),
            others.comparison.explain(rows[~tonal[rows]]),
        ]
        similarities, own = np.zeros(len(rows)), tonal[rows]
        similarities[own], similarities[~own] = (each.similarities for each in sides)

        def reasons(at: int, total: float) -> list[Reason]:
            return sides[not own[at]].reasons(int((own[:at] == own[at]).sum()), total)

        return Explanation(similarities, reasons)

    weights = share * normalised(tonal * tones.comparison.weights)
    weights += (1 - share) * normalised(~tonal * others.comparison.weights)
    twins = np.where(tonal, tones.comparison.twins, others.comparison.twins & (share < 0.5))
    comparison = replace(lead.comparison, weights=weights, twins=twins, explain=explain)
    about = lead.about | {"skill": max(tones.skill, others.skill)}
    return KindScores(about, comparison, np.where(tonal, tones.seen, others.seen), lead.is_novel)
