"""Adapting the neighbours' severities to the query."""

from collections.abc import Sequence

import numpy as np

from casebase.fields import parse_severity
from casebase.model import spelling_key
from cbr.answer import Severity


def estimate_severity(severities: Sequence[str | None], weights: np.ndarray) -> Severity | None:
    """The weighted mean and the range, over neighbours given nearest first.

    Only those with the unit and the sign of the nearest count: +20% and -20% do not mean 0.
    """
    parsed = [
        (parse_severity(text), weight)
        for text, weight in zip(severities, weights, strict=True)
        if text
    ]
    numeric = [(*found, weight) for found, weight in parsed if found and weight > 0]
    if not numeric:
        return None
    nearest, unit, _ = numeric[0]
    values, its_weights = np.transpose(
        [
            (value, weight)
            for value, its_unit, weight in numeric
            if spelling_key(its_unit) == spelling_key(unit) and (value < 0) == (nearest < 0)
        ]
    )
    mean = float(f"{np.average(values, weights=its_weights):.6g}")
    low, high = float(values.min()), float(values.max())
    return Severity(min(max(mean, low), high), low, high, unit)
