"""Whether an answer is a `match`: the rules against it, each with its reason in words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from casebase.model import RECORDING
from cbr.answer import Status, ValidatedOn
from cbr.features.doubts import BLIND_SPOTS, OF_A_LINE, UNUSABLE, Doubt, Rule, unusable
from cbr.features.extract import Query
from cbr.healthy import Healthy
from cbr.kinds import KINDS
from cbr.kinds.recording import comparable_recordings
from cbr.library import Library
from cbr.reuse.calibration import SURE, Calibration
from cbr.reuse.vote import Tally

# The most that the first diagnosis gets: when a rule speaks against it, and when nothing fits.
DOUBTFUL_CONFIDENCE, UNKNOWN_CONFIDENCE = 0.85, 0.3
BY_LEVEL_CONFIDENCE = 0.4  # any fault of a rotor can be of any size


@dataclass(frozen=True, eq=False)
class Assessment:
    """A vote, judged. `usual` is the method's calibration; `only_one`: a filter left no rival."""

    query: Query
    library: Library
    tally: Tally
    usual: Calibration
    healthy: Healthy
    only_one: bool = False

    @cached_property
    def calibration(self) -> Calibration:
        """That of real cases where they have a say; else that of simulated ones."""
        real = self._real
        if real.simulated is None or self._earned:
            return real
        enough = self._real_share >= 0.5 and real.ceiling >= SURE
        return real if enough and not any(self._textbook_signs) else real.simulated

    @property
    def validated_on(self) -> ValidatedOn:
        if self.calibration is not self._real:
            return "simulated machines"
        return "other machines" if self._across_machines else "same machine"

    @cached_property
    def doubts(self) -> list[Doubt]:
        """Those of the evidence that still stand, and those of the vote."""
        standing = [doubt for doubt in self.query.doubts if self._stands(doubt.rule)]
        if self._real_share >= 0.5 and self._winner not in self.healthy:
            # A part that rubs or rattles jolts too, and only real cases can show that.
            standing = [
                replace(doubt, rule=Rule.PARTLY_UNLIKE) if doubt.rule == Rule.JOLTS else doubt
                for doubt in standing
            ]
        if retake := [doubt for doubt in standing if doubt.rule in UNUSABLE]:
            return retake
        return standing + ([] if self.tally.retrieval.unknown else list(self._about_the_vote()))

    @property
    def unusable(self) -> bool:
        return unusable(self.doubts) is not None

    def limited(self, confidences: np.ndarray) -> tuple[Status, np.ndarray]:
        """The status, and the confidences that go with it."""
        if self.unusable or self.tally.retrieval.unknown:
            return "unknown", confidences * UNKNOWN_CONFIDENCE
        # What could not have shown does not speak against a fault that did.
        harmless = (
            frozenset()
            if self._winner in self.healthy
            else BLIND_SPOTS - {Rule.HIDDEN_LINE, Rule.LEVEL_ONLY}
        )
        found = self.tally.retrieval
        faults = found.voted_for(self.library.faults[self.tally.labels[0]])
        if all(found.signs.get(fault) == "tones" for fault in faults):
            harmless |= OF_A_LINE
        if any(doubt.rule not in harmless for doubt in self.doubts):
            confidences = np.minimum(confidences, DOUBTFUL_CONFIDENCE)
        if self._winner not in self.healthy and any(d.rule == Rule.LEVEL_ONLY for d in self.doubts):
            confidences = np.minimum(confidences, BY_LEVEL_CONFIDENCE)
        return "match" if confidences[0] >= SURE else "uncertain", confidences

    def _stands(self, rule: Rule) -> bool:
        """Validation has seen whatever is usual among the stored recordings."""
        library = self.library
        if rule in UNUSABLE:
            return not self._is_usual(rule, library.labels == self.tally.labels[0])
        if rule in (Rule.PART_UNCLEAR, Rule.ESTIMATED_BEARING, Rule.FAINT_LINE):
            return not self._earned
        if rule == Rule.USUAL_LINE:
            return self._winner not in self.healthy
        if rule in (
            Rule.NO_ENVELOPE,
            Rule.ENVELOPE_ONLY,
            Rule.NARROW_BAND,
            Rule.NO_SPEED,
            Rule.SPEED_UNSURE,
        ):
            # Only real faults show that a fault can be seen in such a recording.
            faults = np.array([name not in self.healthy for name in library.diagnoses])
            return not self._is_usual(rule, faults[library.labels] & ~library["simulated"])
        return True

    def _is_usual(self, rule: Rule, among: np.ndarray) -> bool:
        alike = comparable_recordings(self.query, self.library)
        stored = self.library["doubts"][among & alike & self.library.trusted]
        return 0 < len(stored) <= 2 * sum(rule in (rules or ()) for rules in stored)

    def _about_the_vote(self) -> Iterator[Doubt]:
        found, library = self.tally.retrieval, self.library
        simulated = self.validated_on == "simulated machines"
        if simulated and not (all(self._textbook_signs) or self._is_simulated_machine):
            yield Doubt(
                Rule.SIMULATED_ONLY,
                "This rests on simulated cases, and real machines vary more than they do. Confirm"
                " what you find, so that real cases take over.",
            )
        if np.count_nonzero(library.trusted & (library.labels == self.tally.labels[0])) < 2:
            yield Doubt(Rule.ONE_CASE, f"The base has one case of {self._winner}, too few to test.")
        elif found.new_machine and not self._across_machines:
            yield Doubt(
                Rule.NEW_MACHINE,
                f"This sounds like a new machine, and {self._winner} is known on one only.",
            )
        if found.doubtful:
            yield Doubt(Rule.PARTLY_UNLIKE, found.doubt)
        # Rare disagreement among many such cases is what calibration allows for.
        twins = found.votes * (found.similarities > 1 - 1e-9)
        if twins[~self._for_winner].sum() > (1 - SURE) * twins.sum():
            yield Doubt(Rule.TWINS_DISAGREE, "Cases with this very evidence had other diagnoses.")
        if self.only_one:
            yield Doubt(Rule.FILTERED, "The filter leaves only one diagnosis, which had to win.")

    @property
    def _winner(self) -> str:
        return self.library.diagnoses[self.tally.labels[0]]

    @property
    def _real(self) -> Calibration:
        return self.tally.retrieval.calibration or self.usual

    @property
    def _across_machines(self) -> bool:
        return self._winner in self.calibration.across_machines

    @cached_property
    def _for_winner(self) -> np.ndarray:
        return np.equal(self.tally.ballots, self.tally.labels[0])

    @cached_property
    def _real_share(self) -> float:
        found = self.tally.retrieval
        real = self._for_winner & ~self.library["simulated"][found.rows]
        return float(found.votes[real].sum() / self.tally.shares[0])

    @cached_property
    def _earned(self) -> bool:
        """Whether real cases carry the vote, and held-out real cases bear such a vote out."""
        sure = self._real.confidences(self._winner, self.tally.shares)[0] >= SURE
        return bool(sure and self._real_share >= 0.5)

    @cached_property
    def _textbook_signs(self) -> list[bool]:
        """For each kind that asks for one. Health has no sign."""
        voters, faulty = (
            self.tally.retrieval.rows[self._for_winner],
            self._winner not in self.healthy,
        )
        signs = (
            KINDS[kind].textbook_sign(self.query, self.library, voters) for kind in self.query.kinds
        )
        return [sign and faulty for sign in signs if sign is not None]

    @property
    def _is_simulated_machine(self) -> bool:
        """Such as the demo's, which simulated cases judge as well as real ones would."""
        machine, library = self.query.evidence.machine, self.library
        return bool(machine and (library.on_machine(machine) & library["simulated"]).any())


def without_recording(query: Query) -> Query:
    features = {kind: found for kind, found in query.features.items() if kind != RECORDING}
    return replace(query, features=features, doubts=(), speed=None)
