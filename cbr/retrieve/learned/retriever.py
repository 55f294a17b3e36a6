"""Retrieval by a learned similarity."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from casebase.store.snapshots import Learned
from cbr.answer import Reason
from cbr.features.extract import RECORDING, TOKEN_KINDS, Query
from cbr.features.recording.names import is_fault_line
from cbr.library import Library
from cbr.retrieve.learned.fusion import VOTERS, Testimony, fused
from cbr.retrieve.learned.numbers import NumberSense
from cbr.retrieve.learned.sense import Comparison, normalised, spread_over
from cbr.retrieve.learned.senses import PORTABLE, bind_sense, sense_rows
from cbr.retrieve.learned.transfer import (
    LEAST_RELATIVE_SKILL,
    Familiarity,
    SignatureGaps,
    familiarity,
    shows_unseen_line,
)
from cbr.retrieve.method import Retrieval
from cbr.retrieve.ranking import best_rows
from cbr.retrieve.reasons import strongest
from cbr.reuse.calibration import SURE, Calibration

LEAST_TRUST = 0.3
LEAST_VOTE = 0.002
# Cases with the very same evidence hold a majority, so that a correction counts at once.
TWINS_SHARE = 0.7
CLEAR_VOTE = 0.8
ENOUGH_JOINT_ANSWERS = 10


def trust_by_skill(skills: Mapping[str, float]) -> dict[str, float]:
    """How much each of a query's senses counts. Those that validate poorly are left out."""
    best = max(skills.values(), default=0)
    trust = {name: (skill / best) ** 0.5 if best else 1 for name, skill in skills.items()}
    return {name: value for name, value in trust.items() if value >= LEAST_TRUST}


@dataclass(frozen=True)
class _Look:
    """One sense's look at a query."""

    comparison: Comparison
    allowed: np.ndarray
    machine: Familiarity | None = None


class LearnedRetriever:
    def __init__(self, learned: Learned, library: Library) -> None:
        self._library, self._learned, self._about = library, learned, learned["senses"]
        self._senses = {
            name: bind_sense(name, self._about[name]["state"], library, rows)
            for name, rows in sense_rows(library).items()
            if name in self._about
        }

    def retrieve(
        self, query: Query, allowed: np.ndarray, k: int | None = None, explain: bool = True
    ) -> Retrieval:
        library = self._library
        looks = self._looks(query, allowed)
        trust = trust_by_skill({name: self._about[name]["skill"] for name in looks})
        if not trust:
            return Retrieval()
        looks = {name: looks[name] for name in trust}
        weights = fused(
            [
                Testimony(look.comparison.weights, look.allowed, trust[name])
                for name, look in looks.items()
            ],
            library.labels,
        )
        twins = np.logical_and.reduce([look.comparison.twins for look in looks.values()])
        if twins.any():
            weights = (1 - TWINS_SHARE) * weights * ~twins + twins * (
                TWINS_SHARE + (1 - TWINS_SHARE) * weights[twins].sum()
            ) / twins.sum()
        rows, stands_for = best_rows(weights, library.labels, k or VOTERS)
        votes = weights[rows] * stands_for
        if k is None:
            counts = (votes >= LEAST_VOTE * votes.sum()) | twins[rows]
            rows, votes = rows[counts], votes[counts]
        similarities, why = self._explain(looks, trust, rows)
        shares = normalised(np.bincount(library.labels[rows], votes))
        winner, split = int(shares.argmax()), bool(shares.max() < CLEAR_VOTE)
        strange = {
            name: self._is_strange(name, look, query, winner, split) for name, look in looks.items()
        }
        strange_share = sum(trust[name] for name in looks if strange[name]) / sum(trust.values())
        machines = [look.machine for look in looks.values() if look.machine]
        return Retrieval(
            rows,
            np.where(twins[rows], 1, np.minimum(similarities, 0.9999)),
            votes,
            why,
            unknown=strange_share >= 0.5 and not twins.any(),
            doubtful=strange_share > 0 and not twins.any(),
            new_machine=any(not machine.sounds_known for machine in machines),
            calibration=self._calibration(looks, trust, shares),
        )

    def _looks(self, query: Query, allowed: np.ndarray) -> dict[str, _Look]:
        looks = {}
        for kind in query.kinds:
            if kind == RECORDING and kind in self._library.kinds:
                looks |= self._look_at_recording(query, allowed)
            else:
                looks |= self._look(kind, query, allowed)
        return looks

    def _look(self, name: str, query: Query, allowed: np.ndarray) -> dict[str, _Look]:
        """Empty if the sense finds nothing to compare."""
        if (sense := self._senses.get(name)) is None:
            return {}
        allowed = spread_over(self._library, sense.rows, allowed[sense.rows])
        if not allowed.any():
            return {}
        blend = self._about[name]["blend"]
        comparison = sense.compare(
            query, allowed, blend if name in TOKEN_KINDS else blend[blend > 0]
        )
        return {name: _Look(comparison, allowed)} if comparison.weights.any() else {}

    def _look_at_recording(self, query: Query, allowed: np.ndarray) -> dict[str, _Look]:
        allowed = allowed & self._library.comparable_recordings(query.features[RECORDING].sensors)
        whole, portable = (
            self._look(RECORDING, query, allowed),
            self._look(PORTABLE, query, allowed),
        )
        sense = self._senses.get(RECORDING)
        if not whole or not isinstance(sense, NumberSense):
            return portable
        machine = familiarity(sense, self._gaps(), query, allowed)
        by_physics = portable and self._physics_decides(query, portable[PORTABLE], machine)
        chosen = portable if by_physics else whole
        return {name: replace(look, machine=machine) for name, look in chosen.items()}

    def _physics_decides(self, query: Query, portable: _Look, machine: Familiarity) -> bool:
        library = self._library
        skill, whole_skill = (self._about[name]["skill"] for name in (PORTABLE, RECORDING))
        textbook = library["simulated"] & portable.allowed
        has_lines = any(map(is_fault_line, query.features[RECORDING].values))
        if not textbook.any() and not (has_lines and skill >= LEAST_RELATIVE_SKILL * whole_skill):
            return False
        if not machine.sounds_known or skill >= whole_skill:
            return True
        # The signature would only name a fault that this machine has had before.
        across = self._learned["calibration"]["across_machines"]
        carries = np.isin(library.diagnoses, across)[library.labels] | textbook
        new_to_it = ~np.isin(library.labels, library.labels[machine.own_cases])
        return bool(portable.comparison.weights[carries & new_to_it].sum() > 0.5)

    def _is_strange(self, name: str, look: _Look, query: Query, winner: int, split: bool) -> bool:
        library = self._library
        if name not in (RECORDING, PORTABLE):
            limit = self._about[name]["strange_beyond"][0 if split else 1]
            return bool(look.comparison.strangeness(winner) > limit)
        # A new machine sounds strange too. So a recording is strange only for a defect line, or
        # when its own machine had this diagnosis and sounded different then.
        machine = look.machine
        if machine and machine.named and not machine.sounds_known:
            return bool((library.labels[machine.own_cases] == winner).any())
        return shows_unseen_line(query, library, look.allowed, winner)

    def _explain(
        self, looks: Mapping[str, _Look], trust: Mapping[str, float], rows: np.ndarray
    ) -> tuple[np.ndarray, list[list[Reason]]]:
        """A case scores nothing for a kind of evidence that it lacks."""
        parts = np.zeros((len(rows), len(looks)))
        reasons: list[list[tuple[int, Reason]]] = [[] for _ in rows]
        for column, (name, look) in enumerate(looks.items()):
            has = np.flatnonzero(look.allowed[rows])
            similarities, its_reasons = look.comparison.explain(rows[has])
            parts[has, column] = similarities * trust[name] / sum(trust.values())
            for at, found in zip(has, its_reasons, strict=True):
                reasons[at] += [(column, reason) for reason in found]
        why = [
            strongest(
                replace(reason, share=float(reason.share * shares[column]))
                for column, reason in found
            )
            for found, shares in zip(reasons, normalised(parts), strict=True)
        ]
        return parts.sum(axis=1), why

    def _gaps(self) -> SignatureGaps:
        return SignatureGaps(**self._about[RECORDING]["signature"])

    def _calibration(
        self, looks: Mapping[str, _Look], trust: Mapping[str, float], shares: np.ndarray
    ) -> Calibration:
        source = self._about[max(trust, key=trust.__getitem__)]
        if len(looks) > 1 and self._learned["validated_together"] >= ENOUGH_JOINT_ANSWERS:
            source = self._learned
        found = Calibration(**source["calibration"])
        if all(look.comparison.partial for look in looks.values()):
            # Validation saw fuller queries, so it may only lower the confidence of this one.
            return replace(
                found, slope=min(found.slope, 1), intercept=min(found.intercept, 0), offsets={}
            )
        if any(look.machine and look.machine.repeats == shares.argmax() for look in looks.values()):
            # The same fault again on the same machine, which validation across machines undersells.
            repeat = Calibration(1, 1, self._gaps().repeats_right)
            winner, top = self._library.diagnoses[shares.argmax()], shares.max()[None]
            usual, as_repeat = (each.confidences(winner, top)[0] for each in (found, repeat))
            return repeat if usual < SURE <= as_repeat else found
        return found
