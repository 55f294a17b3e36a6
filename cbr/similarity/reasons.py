"""Turning each feature's part in a likeness into the few reasons that an answer shows."""

import re
from collections.abc import Iterable

from casebase.model import Measurement
from cbr.answer import Reason
from cbr.features.extract import Query
from cbr.features.feature import Feature, Role
from cbr.library import Library

SHOWN = 5


def feature_reason(
    library: Library, query: Query, kind: str, feature: Feature, row: int, share: float
) -> Reason:
    """One of the engine's numeric or categorical features, with both values."""
    table, name = library.tables[kind], feature.key
    asked = query.features[kind].values.get(name)
    stored: Measurement | None = table.values.item(table.slots.item(row), table.columns[name])
    if name in table.categories:
        stored = library.evidence(row).content(kind).get(name)
    if feature.role is not Role.MEASUREMENT:  # the user's own values stay as they were given
        asked, stored = rounded(asked), rounded(stored)
    return Reason(_placed(feature.label, query), asked, stored, feature.unit, float(share))


def _placed(label: str, query: Query) -> str:
    """An inspection's channels are known by their places."""
    found = re.match(r"channel (\d+)", label) if query.channels else None
    place = found and query.channels.get(int(found[1]))
    return place + label[found.end() :] if found and place else label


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
