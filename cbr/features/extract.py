"""Evidence with its features."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from casebase.features import FeatureValues
from casebase.model import Evidence, Recording
from cbr.features.doubts import Doubt, Rule
from cbr.features.place import Place
from cbr.features.speed import Speed
from cbr.features.stretch import Stretch

# Raise this whenever a feature changes: cached features and learned state are then made anew.
FEATURE_VERSION = 2
# Cached beside the features, and never compared: the speed, and a 1 for each doubt.
CONTEXT, RPM = "recording context", "rpm"


@dataclass(frozen=True)
class Query:
    """By kind: `features`, or for a kind that is compared by its terms, `contents`."""

    evidence: Evidence
    features: Mapping[str, FeatureValues] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    recording: Recording | None = None  # decoded, when it was at hand
    contents: Mapping[str, Any] = field(default_factory=dict)
    doubts: tuple[Doubt, ...] = ()
    speed: Speed | None = None
    stretch: Stretch = field(default_factory=Stretch)  # what the recording's features are of
    # Of a long recording; each holds only what differs: features, doubts, speed and stretch.
    other_stretches: tuple["Query", ...] = ()
    places: tuple[Place, ...] = ()
    unread: tuple[
        str, ...
    ] = ()  # why each file of an inspection that was left out could not be read

    @property
    def kinds(self) -> list[str]:
        return [kind for kind, found in self.features.items() if found.values] + [*self.contents]

    @property
    def rpm(self) -> float | None:
        return self.speed.rpm if self.speed else None

    @property
    def stretches(self) -> list["Query"]:
        """A query for each distinct stretch of the recording."""
        return [self] + [
            replace(
                self,
                features={**self.features, **other.features},
                doubts=other.doubts,
                speed=other.speed,
                stretch=other.stretch,
            )
            for other in self.other_stretches
        ]

    @property
    def warnings_for_a_case(self) -> tuple[str, ...]:
        """With those doubts that the user can mend."""
        usual = (Rule.NARROW_BAND, Rule.FAINT_LINE)
        return self.warnings + tuple(each.reason for each in self.doubts if each.rule not in usual)
