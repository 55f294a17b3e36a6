"""Turning each feature's part in a likeness into the few reasons that an answer shows."""

from collections.abc import Iterable

from casebase.model import MEASUREMENTS, Measurement
from cbr.answer import Reason
from cbr.features.extract import Query, split_unit
from cbr.library import Library

SHOWN = 5


def feature_reason(
    library: Library, query: Query, kind: str, name: str, row: int, share: float
) -> Reason:
    """One of the engine's numeric or categorical features, with both values."""
    table = library.tables[kind]
    asked = query.features[kind].values.get(name)
    stored: Measurement | None = table.values.item(table.slots.item(row), table.columns[name])
    if name in table.categories:
        stored = library.evidence(row).measurements.get(name)
    if kind != MEASUREMENTS:  # the user's own values stay as they were given
        asked, stored = rounded(asked), rounded(stored)
    label, unit = split_unit(kind, name)
    return Reason(label, asked, stored, unit, float(share))


def strongest(reasons: Iterable[Reason]) -> list[Reason]:
    ranked = sorted(reasons, key=lambda reason: -reason.share)[:SHOWN]
    return [
        Reason(each.feature, each.query, each.case, each.unit, round(float(each.share), 4))
        for each in ranked
        if each.share >= 1e-4
    ]


def rounded(value: Measurement | None) -> Measurement | None:
    if value is None or isinstance(value, str):
        return value
    return float(f"{value:.6g}") if value == value else None
