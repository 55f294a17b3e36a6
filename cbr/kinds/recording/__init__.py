"""Waveforms: vibration, sound or current."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

import numpy as np

from casebase.errors import InputError
from casebase.features import FeatureValues, Learned
from casebase.model import RECORDING, Evidence
from casebase.read import read_recording
from cbr.features.channels import arranged, channels_pair_up, same_quantity, sensors_of
from cbr.features.extract import Query
from cbr.features.feature import Feature
from cbr.features.recording import analyse, catalogue
from cbr.kinds.kind import NumberKind
from cbr.kinds.recording import transfer
from cbr.library import Library
from cbr.similarity.fit_numbers import WITHOUT_PROJECTIONS
from cbr.similarity.local import KindScores, LocalSimilarity, Measure, Validated
from cbr.similarity.numbers import NumberMeasure, NumberSimilarity

# By all the features. A simulated spectrum resembles no real machine's; only its physics does.
WHOLE = NumberMeasure(
    RECORDING, RECORDING, catalogue.describe, real_only=True, threshold_range=None
)
# A projection cancels one rig's quirks against each other, which fails on the next rig.
PORTABLE = replace(
    WHOLE,
    name="portable recording",
    wanted=catalogue.is_portable,
    views=WITHOUT_PROJECTIONS,
    real_only=False,
)


class Recordings(NumberKind):
    name, hint = RECORDING, "a recording (--recording)"

    @property
    def measures(self) -> Sequence[Measure]:
        return WHOLE, PORTABLE

    def describe(self, key: str) -> Feature:
        return catalogue.describe(key)

    def read(self, query: Query, channel_positions: Sequence[int]) -> Query:
        if not (file := query.evidence.recording):
            return query
        recording = read_recording(file)
        try:
            found = analyse(arranged(recording, list(channel_positions)), query.evidence)
        except InputError as error:
            raise InputError(f"{file.attachment.name}: {error}") from None
        first, *others = (
            replace(
                self.given(
                    each, FeatureValues(its.features, sensors_of(recording)), recording.warnings
                ),
                doubts=tuple(its.doubts),
                speed=its.speed,
                stretch=its.stretch,
            )
            for its, each in zip(found, [query, *[Query(Evidence())] * len(found)], strict=False)
        )
        return replace(first, recording=recording, other_stretches=tuple(others))

    def comparable(self, query: Query, library: Library) -> np.ndarray:
        return comparable_recordings(query, library) | (library.tables[RECORDING].slots < 0)

    def warnings(self, query: Query, library: Library) -> list[str]:
        asked = query.features[RECORDING].sensors
        if comparable_recordings(query, library).any():
            return []
        stored = [each for each in library.tables[RECORDING].sensors if same_quantity(asked, each)]
        if not stored:
            stated = " in ".join(filter(None, [asked.quantity, asked.unit]))
            return [f"The recording is {stated}, and no stored one is: they are not compared."]
        has = ", ".join(stored[0].channel_names) or f"{stored[0].channel_count}, unnamed"
        problem = (
            f"The recording's {asked.channel_count} channel(s) cannot be paired with the stored"
            f" ones ({has}). Select as many with `channel`, or give both sides `channel_names`."
        )
        if query.kinds == [RECORDING]:
            raise InputError(problem)
        return [problem]

    def study(self, similarities: Mapping[str, LocalSimilarity]) -> Learned:
        whole = similarities.get(WHOLE.name)
        return asdict(transfer.signature_gaps(whole)) if isinstance(whole, NumberSimilarity) else {}

    def scores(
        self, query: Query, allowed: np.ndarray, measures: Mapping[str, Validated], studied: Learned
    ) -> KindScores | None:
        whole, portable = (
            measures[each.name].scores(query, allowed) if each.name in measures else None
            for each in self.measures
        )
        if not (chosen := whole or portable):
            return None
        similarity, machine = measures[(WHOLE if whole else PORTABLE).name].similarity, None
        library = similarity.library
        if whole and isinstance(similarity, NumberSimilarity):
            gaps = transfer.SignatureGaps(**studied)
            machine = transfer.familiarity(similarity, gaps, query, allowed)
            if portable and transfer.physics_decides(query, library, whole, portable, machine):
                chosen = portable
            repeats = None if machine.repeats is None else (machine.repeats, gaps.repeats_right)
            chosen = replace(chosen, new_machine=not machine.sounds_known, repeats=repeats)
        seen = chosen.seen

        def is_novel(shares: np.ndarray) -> bool:
            winners = seen & (library.labels == shares.argmax())
            return transfer.is_novel_recording(query, library, winners, machine)

        return replace(chosen, is_novel=is_novel)

    def textbook_sign(self, query: Query, library: Library, voters: np.ndarray) -> bool:
        """A clear defect line. In the size of a tone, sound machines differ as much as faults."""
        theirs = np.nan_to_num(library.tables[RECORDING].matrix(voters, [catalogue.STRONGEST]))
        ours = query.features[RECORDING].values
        return catalogue.has_clear_line(ours) and bool(np.median(theirs) > catalogue.NOTICEABLE)


def comparable_recordings(query: Query, library: Library) -> np.ndarray:
    """A mask of the cases whose recording may be compared with the query's."""
    table, sensors = library.tables[RECORDING], query.features[RECORDING].sensors
    at = table.sensors_at[table.slots[table.rows]]
    alike = np.array([same_quantity(sensors, each) for each in table.sensors], bool)[at]
    paired = np.array([channels_pair_up(sensors, each) for each in table.sensors], bool)[at]
    mask = np.zeros(len(library), bool)
    # A simulated recording stands for a fault, not for a set of sensors.
    mask[table.rows] = alike & (paired | library["simulated"][table.rows])
    return mask
