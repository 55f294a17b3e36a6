"""A finished ranking, as the base keeps it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from casebase.store.models import load_ranking
from cbr.engine.base import Base
from cbr.models.catalogue import ENGINE
from cbr.models.parts import Candidate

OUTCLASSED = "F1 is further below the best than --tolerance"
YARDSTICK = "run only for comparison"  # the engine, if other models were named


@dataclass(frozen=True)
class FinalTest:
    scores: dict[str, float]
    interval: list[float]  # of the accuracy, 95%
    confusion: list[list[int]]
    importance: dict[str, float]


@dataclass(frozen=True)
class RankedModel:
    """A candidate. Without a rank, `reason` says what kept it out."""

    candidate: Candidate
    status: str  # done, failed, overran, unavailable or not run
    reason: str | None = None
    scores: dict[str, float] = field(default_factory=dict)  # from the validation
    savable: bool = False
    temperature: float = 1.0
    rank: int | None = None
    closeness: float | None = None
    sweep: list[float] = field(default_factory=list)  # closeness at each of SWEEP_SHARES
    test: FinalTest | None = None
    interval: list[float] | None = None  # of the accuracy in validation, 95%
    # That accuracy less the engine's, on the same cases, and its 95% interval.
    gain: float | None = None
    gain_interval: list[float] | None = None

    @property
    def name(self) -> str:
        return self.candidate.name

    @property
    def beats_engine(self) -> bool:
        """In validation, and by more than chance would explain."""
        return bool(self.gain_interval and self.gain_interval[0] > 0)

    @property
    def is_usable(self) -> bool:
        """Whether it could give second opinions. The engine may outclass every model."""
        return self.savable and self.reason in (None, OUTCLASSED)


def best_model(entries: list[RankedModel]) -> RankedModel | None:
    """The first usable model that beats the engine, or else the first."""
    usable = [entry for entry in entries if entry.is_usable]
    return min(usable, key=lambda entry: not entry.beats_engine, default=None)


@dataclass(frozen=True)
class Ranking:
    entries: list[RankedModel]  # best first
    diagnoses: list[str]
    weights: dict[str, float]
    costs: list[str]
    description: str
    notes: list[str]
    at: str
    # What `cbr models use` needs to train a candidate as it was validated.
    training: dict[str, Any]
    own_weights: bool = False
    # What became of second opinions: the model that was adopted, and that in a sentence.
    adopted: str | None = None
    outcome: str = ""
    # What the intervals hold for.
    validation_scope: str = ""
    test_scope: str = ""

    @property
    def ranked(self) -> list[RankedModel]:
        return [entry for entry in self.entries if entry.rank]

    @property
    def winner(self) -> RankedModel | None:
        return next(iter(self.ranked), None)

    @property
    def engine(self) -> RankedModel | None:
        return next((e for e in self.entries if e.candidate == ENGINE and e.scores), None)

    @property
    def recommended(self) -> RankedModel | None:
        """A lead that may be luck does not displace the engine, but the user's weights may."""
        engine = self.engine
        if self.own_weights or engine is None or engine.reason not in (None, YARDSTICK):
            return self.winner
        return next((e for e in self.ranked if e is engine or e.beats_engine), engine)

    @property
    def verdict(self) -> list[str]:
        """A few plain sentences. The first gives the advice."""
        return verdict(self)

    def to_dicts(self) -> list[dict[str, Any]]:
        """As in `--json`: an object for each candidate."""
        said, recommended = " ".join(self.verdict), self.recommended
        return [
            {
                "verdict": said,
                "name": entry.name,
                **asdict(entry.candidate),
                "status": entry.status,
                "reason": entry.reason,
                "rank": entry.rank,
                "closeness": entry.closeness,
                "recommended": entry is recommended,
                "beats_engine": entry.beats_engine,
                "adopted": entry.name == self.adopted,
                **entry.scores,
                "accuracy_interval": entry.interval,
                "gain": entry.gain,
                "gain_interval": entry.gain_interval,
                "sweep": entry.sweep,
                "test": entry.test and self._test_dict(entry.test),
            }
            for entry in self.entries
            if entry.reason != YARDSTICK
        ]

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        def entry(each: dict[str, Any]) -> RankedModel:
            test = each["test"] and FinalTest(**each["test"])
            return replace(RankedModel(**each), candidate=Candidate(**each["candidate"]), test=test)

        return replace(cls(**saved), entries=list(map(entry, saved["entries"])))

    def _test_dict(self, test: FinalTest) -> dict[str, Any]:
        return test.scores | {
            "accuracy_interval": test.interval,
            "diagnoses": self.diagnoses,
            "confusion": test.confusion,
            "importance": test.importance,
        }


def verdict(ranking: Ranking) -> list[str]:
    engine, winner, advised = ranking.engine, ranking.winner, ranking.recommended
    if winner is None or advised is None:
        finished = any(entry.scores for entry in ranking.entries if entry.reason != YARDSTICK)
        why = "kept the limits and clearly beat guessing" if finished else "finished"
        return [f"No model is recommended: none {why}.", *filter(None, [ranking.outcome])]
    models = [entry for entry in ranking.entries if entry.scores and entry is not engine]
    model, best = advised, best_model(models)
    if advised is engine or (best and best.beats_engine and not advised.beats_engine):
        model = best or next(iter(models), advised)
    if engine is None:
        advice = "The case engine did not finish, so no model was compared with it."
    elif engine.interval is None:
        advice = "Rank again: this ranking is too old to say whether a model beats the case engine."
    elif model is engine:
        advice = "Keep the case engine: no trained model finished beside it."
    elif model.beats_engine:
        advice = f"{model.name} beat the case engine."
    elif advised is engine:
        advice = "Keep the case engine: no trained model clearly beat it."
    else:
        advice = f"{model.name} is recommended, but did not clearly beat the case engine."
    first = "The engine" if winner is engine else winner.name
    usual = "how often it is right, on rare diagnoses as on common ones, and a little by speed"
    by = "your weights" if ranking.own_weights else usual
    among = " of the models named" * bool(engine and engine.reason == YARDSTICK)
    sentences = [advice, f"{first} ranked first{among}, by {by}."]
    if engine and engine.reason not in (None, YARDSTICK):
        sentences.append(f"The engine was not ranked: {engine.reason}.")
    return [*sentences, *_evidence(model, engine), *filter(None, [ranking.outcome])]


def _evidence(model: RankedModel, engine: RankedModel | None) -> Iterator[str]:
    name = "the engine" if model is engine else model.name
    right = f"In validation {name} got {model.scores['accuracy']:.1%} of the cases right"
    if engine is None or engine is model:
        yield f"{right}."
        if model.test:
            yield f"In the final test it got {model.test.scores['accuracy']:.1%}."
        return
    gap = ""
    if model.gain and model.gain_interval:
        low, high = model.gain_interval
        gap = f", a gap that {'could be chance' if low <= 0 <= high else 'is more than chance'}"
    yield f"{right} and the engine {engine.scores['accuracy']:.1%}{gap}."
    if (model.gain or 0) * (model.scores["f1"] - engine.scores["f1"]) < 0:
        yield (
            "With rare diagnoses counting as much as common ones (F1), the order is the other way:"
            f" {model.scores['f1']:.3f} and {engine.scores['f1']:.3f}."
        )
    if model.test and engine.test:
        its, usual = model.test.scores["accuracy"], engine.test.scores["accuracy"]
        doubt = ", which does not bear out its lead" * (model.beats_engine and its <= usual)
        yield (
            "In the final test, on cases that played no part in the choice, the model got"
            f" {its:.1%} and the engine {usual:.1%}{doubt}."
        )


def last_ranking(base: Base) -> Ranking | None:
    saved = load_ranking(base.store)
    return None if saved is None else Ranking.from_dict(saved)
