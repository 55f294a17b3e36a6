"""What a case base keeps. The names here work on plain arrays."""

from cbr.retain.competence import compact_base, pivotal, reachability, relative_coverage
from cbr.retrieve.reduction.distances import Distance
from cbr.retrieve.reduction.rules import all_knn, drop2, drop3, drop4, enn, ib3

__all__ = [
    "Distance",
    "all_knn",
    "compact_base",
    "drop2",
    "drop3",
    "drop4",
    "enn",
    "ib3",
    "pivotal",
    "reachability",
    "relative_coverage",
]
