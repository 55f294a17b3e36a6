"""Retrieval by a learned similarity."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from casebase.features import Learned
from casebase.model import RECORDING
from cbr.answer import Reason
from cbr.features.extract import TOKEN_KINDS, Query
from cbr.library import Library
from cbr.retrieve.learned import transfer
from cbr.retrieve.learned.fusion import VOTERS, Testimony, favouring_twins, fused, trust_by_skill
from cbr.retrieve.learned.numbers import NumberSense
from cbr.retrieve.learned.sense import Comparison, Sense, normalised, spread_over
from cbr.retrieve.learned.senses import PORTABLE, bind_sense, sense_rows
from cbr.retrieve.ranking import best_rows
from cbr.retrieve.reasons import strongest
from cbr.reuse.calibration import SURE, Calibration
from cbr.reuse.vote import Retrieval

LEAST_VOTE = 0.002
CLEAR_VOTE = 0.8
ENOUGH_JOINT_ANSWERS = 10


@dataclass(frozen=True)
class _Look:
    """One sense's look at a query."""

    sense: str
    comparison: Comparison
    seen: np.ndarray  # a mask of the cases that it could compare
    machine: transfer.Familiarity | None = None
    trust: float = 1.0


class LearnedRetriever:
    def __init__(self, learned: Learned, library: Library, earlier: Mapping[str, Sense]) -> None:
        self._library, self._learned, self._about = library, learned, learned["senses"]
        self._senses = {
            name: bind_sense(name, self._about[name]["state"], library, rows, earlier.get(name))
            for name, rows in sense_rows(library).items()
            if name in self._about
        }

    def updated(self, library: Library) -> "LearnedRetriever":
        return LearnedRetriever(self._learned, library, self._senses)

    def retrieve(
        self, query: Query, allowed: np.ndarray, k: int | None = None, explain: bool = True
    ) -> Retrieval:
        labels = self._library.labels
        if not (looks := self._looks(query, allowed)):
            return Retrieval()
        testimonies = [Testimony(look.comparison.weights, look.seen, look.trust) for look in looks]
        twins = np.logical_and.reduce([look.comparison.twins for look in looks])
        weights = favouring_twins(fused(testimonies, labels), twins)
        rows, stands_for = best_rows(weights, labels, k or VOTERS)
        votes = weights[rows] * stands_for
        if k is None:
            counts = (votes >= LEAST_VOTE * votes.sum()) | twins[rows]
            rows, votes = rows[counts], votes[counts]
        similarities, why = _explained(looks, rows, explain)
        shares = normalised(np.bincount(labels[rows], votes))
        strange = [not twins.any() and self._is_strange(look, query, shares) for look in looks]
        return Retrieval(
            rows,
            np.where(twins[rows], 1, np.minimum(similarities, 0.9999)),
            votes,
            why,
            unknown=bool(np.average(strange, weights=[look.trust for look in looks]) >= 0.5),
            doubtful=any(strange),
            new_machine=any(look.machine and not look.machine.sounds_known for look in looks),
            calibration=self._calibration(looks, shares),
        )

    def _looks(self, query: Query, allowed: np.ndarray) -> list[_Look]:
        looks = [
            self._look_at_recording(query, allowed)
            if kind == RECORDING
            else self._look(kind, query, allowed)
            for kind in query.kinds
            if kind in self._library.kinds
        ]
        trust = trust_by_skill({look.sense: self._skill(look) for look in looks if look})
        return [
            replace(each, trust=trust[each.sense]) for each in looks if each and each.sense in trust
        ]

    def _look(self, name: str, query: Query, allowed: np.ndarray) -> _Look | None:
        """None if the sense finds nothing to compare."""
        sense = self._senses.get(name)
        if sense is None or not allowed[sense.rows].any():
            return None
        seen = spread_over(self._library, sense.rows, allowed[sense.rows])
        blend = self._about[name]["blend"]
        comparison = sense.compare(query, seen, blend if name in TOKEN_KINDS else blend[blend > 0])
        return _Look(name, comparison, seen) if comparison.weights.any() else None

    def _look_at_recording(self, query: Query, allowed: np.ndarray) -> _Look | None:
        library = self._library
        allowed = allowed & library.comparable_recordings(query.features[RECORDING].sensors)
        whole, portable = (self._look(name, query, allowed) for name in (RECORDING, PORTABLE))
        sense = self._senses.get(RECORDING)
        if whole is None or not isinstance(sense, NumberSense):
            return portable
        machine = transfer.familiarity(sense, self._signature_gaps(), query, allowed)
        # Real recordings of one diagnosis, such as healthy baselines, would elect it every time.
        if portable and np.ptp(library.labels[whole.seen]) == 0:
            return replace(portable, machine=machine)
        if portable and transfer.physics_decides(
            query,
            library,
            portable.comparison.weights,
            machine,
            self._skill(portable) / max(self._skill(whole), 1e-9),
            self._learned["calibration"]["across_machines"],
        ):
            return replace(portable, machine=machine)
        return replace(whole, machine=machine)

    def _skill(self, look: _Look) -> float:
        return float(self._about[look.sense]["skill"])

    def _signature_gaps(self) -> transfer.SignatureGaps:
        return transfer.SignatureGaps(**self._about[RECORDING]["signature"])

    def _is_strange(self, look: _Look, query: Query, shares: np.ndarray) -> bool:
        winner = int(shares.argmax())
        if look.sense in (RECORDING, PORTABLE):
            winners = look.seen & (self._library.labels == winner)
            return transfer.is_strange_recording(query, self._library, winners, look.machine)
        when_split, when_clear = self._about[look.sense]["strange_beyond"]
        limit = when_clear if shares[winner] >= CLEAR_VOTE else when_split
        return bool(look.comparison.strangeness(winner) > limit)

    def _calibration(self, looks: Sequence[_Look], shares: np.ndarray) -> Calibration:
        source = self._about[max(looks, key=self._skill).sense]
        if len(looks) > 1 and self._learned["validated_together"] >= ENOUGH_JOINT_ANSWERS:
            source = self._learned
        usual = Calibration.load(source["calibration"])
        if all(look.comparison.partial for look in looks):
            return usual.lowered()  # validation saw fuller queries
        if any(look.machine and look.machine.repeats == shares.argmax() for look in looks):
            # The same fault again on the same machine, which validation across machines undersells.
            again = Calibration(1, 1, self._signature_gaps().repeats_right)
            winner, top = self._library.diagnoses[shares.argmax()], shares.max()[None]
            if usual.confidences(winner, top)[0] < SURE <= again.confidences(winner, top)[0]:
                return again
        return usual


def _explained(
    looks: Sequence[_Look], rows: np.ndarray, with_reasons: bool
) -> tuple[np.ndarray, list[list[Reason]]]:
    """Each case's similarity and reasons. It scores nothing for evidence that it lacks."""
    having = [np.flatnonzero(look.seen[rows]) for look in looks]
    found = [look.comparison.explain(rows[has]) for look, has in zip(looks, having, strict=True)]
    parts = np.zeros((len(looks), len(rows)))
    for part, has, explanation in zip(parts, having, found, strict=True):
        part[has] = explanation.similarities
    parts *= normalised(np.array([look.trust for look in looks]))[:, None]
    reasons: list[list[Reason]] = [[] for _ in rows]
    if with_reasons:
        for shares, has, explanation in zip(normalised(parts.T).T, having, found, strict=True):
            for position, at in enumerate(has):
                reasons[at] += explanation.reasons(position, shares.item(at))
    return parts.sum(axis=0), [strongest(each) for each in reasons]
