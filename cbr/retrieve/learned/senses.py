"""Which senses a library calls for, and making them."""

from collections.abc import Collection

import numpy as np

from casebase.features import Learned
from casebase.model import RECORDING
from cbr.features.extract import TOKEN_KINDS
from cbr.features.recording.names import is_portable
from cbr.library import Library
from cbr.retrieve.learned import terms
from cbr.retrieve.learned.fit_numbers import VIEWS, WITHOUT_PROJECTIONS, fit_numbers
from cbr.retrieve.learned.numbers import NumberSense
from cbr.retrieve.learned.sense import Sense

# A recording has two senses: all its features, and only those that carry to another machine.
PORTABLE = "portable recording"


def sense_rows(library: Library) -> dict[str, np.ndarray]:
    """Each sense, with the rows of the cases that it can see."""
    rows = dict(library.kinds)
    if RECORDING in rows:
        every = rows[RECORDING]
        if any(map(is_portable, library.tables[RECORDING].names)):
            rows[PORTABLE] = every
        # A simulated spectrum resembles no real machine's; only its physics does.
        rows[RECORDING] = every[~library["simulated"][every]]
    return {name: found for name, found in rows.items() if len(found)}


def views_of(name: str) -> range:
    if name in TOKEN_KINDS:
        return terms.VIEWS
    # A projection cancels one rig's quirks against each other, which fails on the next rig.
    return WITHOUT_PROJECTIONS if name == PORTABLE else VIEWS


def fit_sense(
    name: str, library: Library, rows: np.ndarray, trees: int, views: Collection[int]
) -> Learned:
    if name in TOKEN_KINDS:
        return terms.fit_terms(library, rows, name)
    kind = RECORDING if name == PORTABLE else name
    names = [each for each in library.tables[kind].names if name != PORTABLE or is_portable(each)]
    return fit_numbers(library, rows, kind, names, trees, views)


def bind_sense(
    name: str, state: Learned, library: Library, rows: np.ndarray, earlier: Sense | None = None
) -> Sense:
    return (terms.TermSense if name in TOKEN_KINDS else NumberSense)(state, library, rows, earlier)
