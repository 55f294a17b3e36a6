"""Preferring the cases of the query's type of machine, as far as held-out cases bear that out."""

from collections import Counter
from functools import cached_property

import numpy as np

from casebase.model import name_key, spelling_key
from cbr.folds import numbered
from cbr.library import Library
from cbr.similarity.kernel import neighbour_weights
from cbr.similarity.local import normalised
from cbr.similarity.term_index import USUAL_GAP

# Other types are left out if the query's own has a case that is this share as close as theirs.
BARS, NEVER = (0.2, 0.4, 0.6, 0.8), 2.0
TOLERANCE = 0.005  # of the mean squared error: a bar that costs no more is as good as the best


class MachineTypes:
    """Of a library's cases. One that names no type has that of its machine's other cases."""

    def __init__(self, library: Library) -> None:
        self._library = library

    def of_machine(self, machine: str | None) -> str | None:
        return self._usual.get(name_key(machine)) if machine else None

    def others(self, machine_type: str, rows: np.ndarray) -> np.ndarray:
        """A mask of those rows that are known to be of another type."""
        names, numbers = self._numbered
        found: np.ndarray = ~np.isin(numbers[rows], (-1, names.get(spelling_key(machine_type), -1)))
        return found

    def of_case(self, row: int) -> str | None:
        return self._library["machine_type"][row] or self.of_machine(self._library["machine"][row])

    @cached_property
    def _pairs(self) -> list[tuple[str | None, str | None]]:
        return list(zip(self._library["machine"], self._library["machine_type"], strict=True))

    @cached_property
    def _usual(self) -> dict[str, str]:
        counted = [(count, *pair) for pair, count in Counter(self._pairs).items() if all(pair)]
        return {name_key(str(machine)): str(its) for _, machine, its in sorted(counted)}

    @cached_property
    def _numbered(self) -> tuple[dict[str, int], np.ndarray]:
        names: dict[str, int] = {}
        numbers = {}
        for machine, its in dict.fromkeys(self._pairs):
            found = its or self.of_machine(machine)
            numbers[machine, its] = (
                names.setdefault(spelling_key(found), len(names)) if found else -1
            )
        return names, np.fromiter(map(numbers.get, self._pairs), int, len(self._pairs))


def left_out(others: np.ndarray, cosines: np.ndarray, bar: float) -> np.ndarray:
    """A mask of the cases that do not vote, given that of the other types."""
    has_its_own = cosines[~others].max(initial=0) >= max(bar * cosines.max(initial=0), 1e-9)
    return others & has_its_own


def validated_bar(library: Library, rows: np.ndarray, held: dict[int, np.ndarray]) -> float:
    """The lowest bar that harms no answer. `held` has cosines by position, NaN for no rival."""
    types, labels = MachineTypes(library), library.labels[rows]
    named = (types.of_case(row) for row in rows.tolist())
    numbers, bars = numbered(name and spelling_key(name) for name in named), (*BARS, NEVER)
    errors, agreements = [], np.zeros((2, 2))
    for at in (at for at in held if numbers[at] >= 0):
        rivals, cosines = ~np.isnan(held[at]), np.nan_to_num(held[at])
        others, right = (numbers != numbers[at]) & (numbers >= 0), labels == labels[at]
        np.add.at(agreements, (1 * others[rivals], 1 * right[rivals]), 1)
        priors = (1.0 * (cosines > 0) * ~left_out(others, cosines, bar) for bar in bars)
        weights = (neighbour_weights(1 - cosines[None], prior, USUAL_GAP)[0] for prior in priors)
        errors.append([(1 - normalised(each)[right].sum()) ** 2 for each in weights])
    if not errors:
        return BARS[0]
    # Where words alone always suffice, no bar errs. The type must also tell diagnoses apart.
    within, across = normalised(agreements)[:, 1]
    telling = np.array(bars) * within >= min(across, within)
    mean = np.where(telling, np.mean(errors, axis=0), np.inf)
    return bars[np.flatnonzero(mean <= mean.min() + TOLERANCE)[0]]
