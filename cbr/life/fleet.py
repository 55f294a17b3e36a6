"""The past lives of machines of one kind, searched for moments like the present.

Extra trees say which moments are alike: those that end in the same leaves. The answer is what
became of the machines at those moments, so every estimate can name its histories.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from casebase.features import Learned
from casebase.model import name_key
from cbr.life.conditions import Conditions
from cbr.life.lives import FEWEST_READINGS, Life
from cbr.life.survival import HIGH, LOW, MIDDLE, quantiles
from cbr.life.wear import Wear
from cbr.similarity.forest import Forest

FEWEST_FAILURES = 3
MOST_LIVES = 400  # that failed, and as many that did not
MOMENTS = 60  # in a typical life
TREES, LEAF, LIVES_IN_TREE = 100, 5, 0.7
HELD_OUT = 1200  # moments on which the range is calibrated
NEAR = 0.1  # of a typical life; the trees tell times apart by their ratio, after adding this
SLIGHT = 0.02  # the same for the range
SHARED = 0.5  # of the columns, for lives to be compared


@dataclass(frozen=True)
class Likeness:
    """A past life by its number, its share of the estimate, and its age when it was alike."""

    life: int
    share: float
    age: float


@dataclass(frozen=True, eq=False)
class Fleet:
    """`lives` describes each one. The arrays after it have a row for each remembered moment."""

    machine_type: str
    unit: str
    wear: Wear
    forest: Forest
    lives: list[dict[str, Any]]
    life: np.ndarray
    age: np.ndarray
    worn: np.ndarray
    leaves: np.ndarray
    stretch: tuple[float, float] = (1, 1)  # of the range, below and above the middle

    @classmethod
    def of(cls, failed: Sequence[Life], others: Sequence[Life]) -> Self | None:
        """None if too few of the failed lives have readings that tell anything."""
        random = np.random.default_rng(0)
        failed, others = (_some(each, random) for each in (failed, others))
        counts = Counter(name for each in failed for name in each.names)
        wear = Wear.of(failed, sorted(n for n, count in counts.items() if count >= len(failed) / 2))
        seen = [(each, *own) for each in (*failed, *others) if (own := _moments(wear, each))]
        if (failures := sum(each[0].failed for each in seen)) < FEWEST_FAILURES:
            return None
        lives, states, worn = zip(*seen, strict=True)
        life = np.repeat(np.arange(len(lives)), list(map(len, states)))
        state = np.vstack(states).astype(np.float32)
        left = np.array([each.length for each in lives])[life] - state[:, 0]
        size = int(LIVES_IN_TREE * failures)
        bags = np.array([random.permutation(failures) < size for _ in range(TREES)])
        forest = _grown(state, np.log(left.clip(0) + NEAR * wear.span), life, bags)
        described = [
            {
                "machine": e.machine,
                "lasted": round(e.length, 9),
                **(asdict(e.ending) if e.ending else {}),
            }
            for e in lives
        ]
        kind = failed[0].machine_type, failed[0].unit
        found = cls(
            *kind, wear, forest, described, life, state[:, 0], np.hstack(worn), forest.place(state)
        )
        return replace(found, stretch=found._calibrated(bags, random))

    def takes(self, life: Life) -> bool:
        same = (life.machine_type, life.unit) == (self.machine_type, self.unit)
        return same and are_comparable(life.names, self.wear.names)

    def estimate(self, life: Life) -> tuple[np.ndarray, list[Likeness]] | None:
        """The quantiles of what is left after the last reading, and the likest lives first."""
        ages, indices = self.wear.indices(life)
        if len(ages) < FEWEST_READINGS:
            return None
        leaves = self.forest.place(self.wear.states(ages, indices)[-1:].astype(np.float32))[0]
        itself = self._running.get(name_key(life.machine), -1)
        rows, weights = self._alike(leaves, np.arange(TREES), itself)
        curve = self._stretched(self._quantiles(rows, weights))
        lives = self.life[rows]
        shares, sums = np.bincount(lives, weights), np.bincount(lives, weights * self.age[rows])
        order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)].tolist()
        alike = [Likeness(at, float(shares[at]), float(sums[at] / shares[at])) for at in order]
        return (curve - (life.length - ages[-1])).clip(0), alike

    def course(self, life: Life) -> tuple[np.ndarray, np.ndarray]:
        """A life's ages, and how worn it was at each."""
        ages, indices = self.wear.indices(life)
        return ages, _worn(self.wear.states(ages, indices), indices)

    def _alike(self, leaves: np.ndarray, trees: np.ndarray, without: int) -> tuple[np.ndarray, ...]:
        """The moments in the same leaves, and their weights, which sum to 1."""
        nodes, members = self._index
        wanted = self.forest.starts[trees] + leaves[trees]
        starts, ends = np.searchsorted(nodes, wanted), np.searchsorted(nodes, wanted, "right")
        rows = np.concatenate([members[a:b] for a, b in zip(starts, ends, strict=True)])
        tree = np.repeat(np.arange(len(trees)), ends - starts)
        rows, tree = (each[self.life[rows] != without] for each in (rows, tree))
        weights = self._weights[self.life[rows]]
        weights = weights / np.bincount(tree, weights)[tree]
        return rows, weights / weights.sum()

    def _quantiles(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        lasted, failed = (each[self.life[rows]] for each in self._outcomes)
        return quantiles((lasted - self.age[rows]).clip(0), failed, weights)

    def _deviations(self, curve: np.ndarray) -> tuple[float, np.ndarray]:
        """In logarithms, the middle and each quantile's way from it. No range is of no width."""
        logs = np.log(curve + SLIGHT * self.wear.span)
        return logs[MIDDLE], logs - logs[MIDDLE] + 0.01 * (np.arange(len(curve)) - MIDDLE)

    def _stretched(self, curve: np.ndarray) -> np.ndarray:
        middle, away = self._deviations(curve)
        logs = middle + away * np.where(away < 0, *self.stretch)
        return np.exp(logs.clip(max=middle + 5)) - SLIGHT * self.wear.span

    def _calibrated(self, bags: np.ndarray, random: np.random.Generator) -> tuple[float, float]:
        """So that a tenth of the truths lie below the range and a tenth above.

        Each life is asked about by the trees that were grown without it.
        """
        failures, misses = bags.shape[1], []
        for row in random.permutation(np.flatnonzero(self.life < failures))[:HELD_OUT]:
            own = self.life[row]
            found = self._alike(self.leaves[row], np.flatnonzero(~bags[:, own]), own)
            middle, away = self._deviations(self._quantiles(*found))
            left = max(self._outcomes[0][own] - self.age[row], 0)
            misses.append((np.log(left + SLIGHT * self.wear.span) - middle) / away[[LOW, HIGH]])
        # A life's moments are not independent, so few lives call for a margin.
        below, above = np.quantile(misses, min(0.9 * (1 + 0.5 / failures), 1), axis=0)
        return max(float(below), 0.5), max(float(above), 0.5)

    @cached_property
    def _index(self) -> tuple[np.ndarray, np.ndarray]:
        by_tree = np.ascontiguousarray(self.leaves.T)
        members = np.argsort(by_tree, axis=1, kind="stable")
        nodes = np.take_along_axis(by_tree, members, 1) + self.forest.starts[:-1, None]
        return nodes.ravel(), members.astype(np.int32).ravel()

    @cached_property
    def _outcomes(self) -> tuple[np.ndarray, np.ndarray]:
        lasted = np.array([each["lasted"] for each in self.lives])
        return lasted, np.array([each.get("end") == "failed" for each in self.lives])

    @cached_property
    def _weights(self) -> np.ndarray:
        """Those that still run weigh no more, together, than those that ended.

        A plant often has readings of all its present machines, but of only a few past failures.
        """
        runs = np.array(["end" not in each for each in self.lives])
        return np.where(runs, min((~runs).sum() / max(runs.sum(), 1), 1), 1)

    @cached_property
    def _running(self) -> dict[str, int]:
        return {name_key(e["machine"]): at for at, e in enumerate(self.lives) if "end" not in e}

    def to_plain(self) -> Learned:
        return asdict(self)

    @classmethod
    def from_plain(cls, plain: Learned) -> Self:
        wear = plain["wear"] | {"conditions": Conditions(**plain["wear"]["conditions"])}
        parts: Learned = {"wear": Wear(**wear), "forest": Forest(**plain["forest"])}
        return cls(**plain | parts)


def fleets_of(lives: Sequence[Life]) -> list[Fleet]:
    """One for each type of machine and set of readings that enough failures share."""
    lives = [each for each in lives if len(each.ages) >= FEWEST_READINGS and each.names]
    groups: list[list[Life]] = []
    for life in (each for each in lives if each.failed):
        if group := next((each for each in groups if _are_alike(each[0], life)), None):
            group.append(life)
        else:
            groups.append([life])
    found = (
        Fleet.of(group, [each for each in lives if not each.failed and _are_alike(group[0], each)])
        for group in sorted(groups, key=len, reverse=True)
        if len(group) >= FEWEST_FAILURES
    )
    return list(filter(None, found))


def are_comparable(names: Sequence[str], others: Sequence[str]) -> bool:
    return len({*names} & {*others}) >= max(SHARED * min(len(names), len(others)), 1)


def _are_alike(one: Life, other: Life) -> bool:
    same = (one.machine_type, one.unit) == (other.machine_type, other.unit)
    return same and are_comparable(one.names, other.names)


def _some(lives: Sequence[Life], random: np.random.Generator) -> list[Life]:
    return [lives[at] for at in random.permutation(len(lives))[:MOST_LIVES]]


def _moments(wear: Wear, life: Life) -> tuple[np.ndarray, np.ndarray] | None:
    """Evenly in time, since machines are read more often when they are about to fail."""
    ages, indices = wear.indices(life)
    if len(ages) < FEWEST_READINGS:
        return None
    count = int(np.clip(MOMENTS * (ages[-1] - ages[0]) / wear.span, 2, 4 * MOMENTS))
    rows = np.unique(np.searchsorted(ages, np.linspace(ages[0], ages[-1], count), "right") - 1)
    states = wear.states(ages, indices)
    return states[rows], _worn(states, indices)[rows]


def _worn(states: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """The first index's mean over the shortest window."""
    return states[:, 1 + indices.shape[1]]


def _grown(states: np.ndarray, target: np.ndarray, life: np.ndarray, bags: np.ndarray) -> Forest:
    from sklearn.tree import ExtraTreeRegressor

    failures = bags.shape[1]
    leaf = int(np.clip(np.count_nonzero(life < failures) // 40, 2, LEAF))
    trees = []
    for seed, bag in enumerate(bags):
        rows = np.isin(life, np.flatnonzero(bag))
        grower = ExtraTreeRegressor(min_samples_leaf=leaf, max_features=0.5, random_state=seed)
        trees.append(grower.fit(states[rows], target[rows]).tree_)
    return Forest.of(trees)
