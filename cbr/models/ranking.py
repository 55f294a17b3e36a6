"""A finished ranking, as the base keeps it."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from casebase.store.models import load_ranking
from cbr.engine.base import Base
from cbr.models.parts import Candidate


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

    @property
    def name(self) -> str:
        return self.candidate.name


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

    @property
    def ranked(self) -> list[RankedModel]:
        return [entry for entry in self.entries if entry.rank]

    @property
    def winner(self) -> RankedModel | None:
        return next(iter(self.ranked), None)

    def to_dicts(self) -> list[dict[str, Any]]:
        """As in `--json`: an object for each candidate."""
        return [
            {
                "name": entry.name,
                **asdict(entry.candidate),
                "status": entry.status,
                "reason": entry.reason,
                "rank": entry.rank,
                "closeness": entry.closeness,
                "recommended": entry.rank == 1,
                **entry.scores,
                "sweep": entry.sweep,
                "test": entry.test and self._test_dict(entry.test),
            }
            for entry in self.entries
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


def last_ranking(base: Base) -> Ranking | None:
    saved = load_ranking(base.store)
    return None if saved is None else Ranking.from_dict(saved)
