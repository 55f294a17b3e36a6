"""Waveforms: vibration, sound or current."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from casebase.counting import counted
from casebase.features import Learned, Sensors
from casebase.model import RECORDING
from cbr.features.channels import channels_pair_up, is_placed, same_features
from cbr.features.extract import Query
from cbr.features.feature import Feature
from cbr.features.recording import catalogue
from cbr.kinds.kind import NumberKind
from cbr.kinds.recording import transfer
from cbr.kinds.recording.physics import Physics
from cbr.kinds.recording.reading import with_signals
from cbr.kinds.recording.sizes import sized
from cbr.kinds.recording.tones import BY_TONES, dividing_levels, parts_needed, signs_of
from cbr.library import Library
from cbr.similarity.fit_numbers import EVEN, WITHOUT_PROJECTIONS
from cbr.similarity.local import KindScores, LocalSimilarity, Measure, Validated
from cbr.similarity.numbers import NumberMeasure, NumberSimilarity


@dataclass(frozen=True)
class PatternMeasure(NumberMeasure):
    """A simulated spectrum stands for a size only, and would blur the patterns of the waveforms."""

    def rows(self, library: Library) -> np.ndarray:
        rows = super().rows(library)
        table = library.tables[RECORDING]
        known = ~np.isnan(
            table.matrix(rows, [catalogue.IMPULSIVENESS, *filter(self.wanted, table.names)])
        )
        its: np.ndarray = rows[np.where(library["simulated"][rows], known[:, 0], known.any(axis=1))]
        return its


# None is pooled: on a new machine the trees scatter, and their far cases only show what is common.
# By all the features. A simulated spectrum resembles no real machine's; only its physics does.
WHOLE = NumberMeasure(
    RECORDING,
    RECORDING,
    catalogue.describe,
    usual_blend=EVEN,
    real_only=True,
    threshold_range=None,
    pooled=False,
)
# A projection cancels one rig's quirks against each other, which fails on the next rig.
PORTABLE = PatternMeasure(
    "portable recording",
    RECORDING,
    catalogue.describe,
    wanted=catalogue.is_pattern,
    usual_blend=WITHOUT_PROJECTIONS,
    threshold_range=None,
    pooled=False,
)
CLEAR_RISE = 10.0  # dB; load and temperature alone seldom treble a tone


class Recordings(NumberKind):
    name, hint = RECORDING, "a recording (--recording)"

    @property
    def measures(self) -> Sequence[Measure]:
        return WHOLE, PORTABLE, BY_TONES

    @property
    def whole_measures(self) -> Sequence[Measure]:
        return WHOLE, PORTABLE

    def describe(self, key: str) -> Feature:
        return catalogue.describe(key)

    def read(self, query: Query, channel_positions: Sequence[int]) -> Query:
        return with_signals(query, channel_positions) if query.evidence.signals else query

    def comparable(self, query: Query, library: Library) -> np.ndarray:
        return comparable_recordings(query, library) | (library.tables[RECORDING].slots < 0)

    def warnings(self, query: Query, library: Library) -> list[str]:
        asked, alike = query.features[RECORDING].sensors, comparable_recordings(query, library)
        if not alike.any():
            stated = " in ".join(filter(None, [asked.quantity, asked.unit]))
            return [f"The recording is {stated}, and no stored one is: they are not compared."]
        if _paired(query, library)[alike].any() or library["simulated"][alike].any():
            return []
        stored = library.tables[RECORDING].features(int(alike.argmax())).sensors
        if not asked.channel_count or any(map(is_placed, (asked, stored))):
            return []
        has = ", ".join(stored.channel_names) or f"{stored.channel_count}, unnamed"
        problem = (
            f"The recording's {counted(asked.channel_count, 'channel')} cannot be paired with the"
            f" stored ones ({has}), so only the signs that carry over between machines are"
            " compared. Select as many with `channel`, or give both sides `channel_names`."
        )
        return [problem]

    def study(self, library: Library, similarities: Mapping[str, LocalSimilarity]) -> Learned:
        whole = similarities.get(WHOLE.name)
        gaps = isinstance(whole, NumberSimilarity) and asdict(transfer.signature_gaps(whole))
        signs = {"signs": signs_of(library), "levels": dividing_levels(library)}
        return {"gaps": gaps, "parts": parts_needed(library), **signs}

    def scores(
        self,
        query: Query,
        library: Library,
        allowed: np.ndarray,
        measures: Mapping[str, Validated],
        studied: Learned,
    ) -> KindScores | None:
        fitted, portable, by_tones = (measures.get(each.name) for each in self.measures)
        physics = Physics(query, library, allowed, portable, by_tones, studied)
        paired, machine = allowed & _paired(query, library), None
        whole = fitted.scores(query, paired) if fitted and _has_signature(query) else None
        if whole and fitted and isinstance(fitted.similarity, NumberSimilarity):
            gaps = transfer.SignatureGaps(**studied["gaps"])
            machine = transfer.familiarity(fitted.similarity, gaps, query, paired)
            winner = transfer.winner(whole, library)
            if machine.sounds_known:
                physics = replace(physics, alike=whole.seen & (library.labels == winner))
            chosen, other = whole, None if whole.comparison.twins.any() else physics.scores
            if other and (
                physics.contradicts(winner)
                or transfer.physics_decides(query, library, whole, other, machine)
            ):
                chosen = other
            repeats = None if machine.repeats is None else (machine.repeats, gaps.repeats_right)
            chosen = replace(chosen, new_machine=not machine.sounds_known, repeats=repeats)
        elif physics.scores:
            chosen = replace(physics.scores, new_machine=bool(fitted and not query.aspect))
        else:
            return None
        seen, signs = chosen.seen, studied["signs"]
        unjudged = {signs.get(fault) for fault in chosen.unjudged}
        rings = not query.aspect and catalogue.has_clear_line(query.features[RECORDING].values)

        def is_novel(shares: np.ndarray) -> bool:
            winners = seen & (library.labels == shares.argmax())
            by_lines = query.aspect != "tones" and (rings or "bearing line" not in unjudged)
            if by_lines and transfer.is_novel_recording(query, library, winners, machine):
                return True
            sound = library["healthy"][winners].any()
            return (sound or "tones" not in unjudged) and physics.is_novel(winners)

        return replace(chosen, is_novel=is_novel, aspects=list(physics.aspects()), signs=signs)

    def textbook_sign(self, query: Query, library: Library, voters: np.ndarray) -> bool:
        """A clear defect line, or a clear rise. In size alone, sound machines differ too."""
        lines = library.tables[RECORDING].matrix(voters, [catalogue.STRONGEST])
        if np.median(np.nan_to_num(lines)) > catalogue.NOTICEABLE:
            return catalogue.has_clear_line(query.features[RECORDING].values)
        sizes = sized(library).tables[RECORDING].slots[voters]
        return bool((sizes >= 0).all()) and (query.risen.tone or 0) >= CLEAR_RISE


def _has_signature(query: Query) -> bool:
    return not (query.aspect or all(map(catalogue.is_portable, query.features[RECORDING].values)))


def comparable_recordings(query: Query, library: Library) -> np.ndarray:
    """A mask of the cases whose recording is of the same thing as the query's."""

    def same_physics(ours: Sensors, theirs: Sensors) -> bool:
        return same_features(ours._replace(unit=None), theirs)

    # A simulated recording stands for a fault, not for a sensor.
    physics = _where(query, library, same_physics) & library["simulated"]
    found: np.ndarray = _where(query, library, same_features) | physics
    return found


def _paired(query: Query, library: Library) -> np.ndarray:
    return _where(query, library, channels_pair_up)


def _where(query: Query, library: Library, fit: Callable[[Sensors, Sensors], bool]) -> np.ndarray:
    table, sensors = library.tables[RECORDING], query.features[RECORDING].sensors
    mask = np.zeros(len(library), bool)
    fits = np.array([fit(sensors, each) for each in table.sensors], bool)
    mask[table.rows] = fits[table.sensors_at[table.slots[table.rows]]]
    return mask
