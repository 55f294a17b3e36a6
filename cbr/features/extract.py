"""Evidence with its features."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from casebase.features import FeatureValues
from casebase.model import RECORDING, Evidence, Recording
from cbr.features.doubts import Doubt, Rule
from cbr.features.place import Place, Risen
from cbr.features.recording.bearing import FaultLine
from cbr.features.speed import Speed
from cbr.features.stretch import Stretch

# Raise this whenever a feature changes: cached features and learned state are then made anew.
FEATURE_VERSION = 4
# Cached beside the features, and never compared: the speed, and a 1 for each doubt.
CONTEXT, RPM = "recording context", "rpm"
PLACES = "places"  # likewise, the levels at each point

Sign = Literal["bearing line", "tones"]  # where a fault shows in a recording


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
    # Of a long recording; each holds only what differs.
    other_stretches: tuple["Query", ...] = ()
    places: tuple[Place, ...] = ()
    unread: tuple[
        str, ...
    ] = ()  # why each file of an inspection that was left out could not be read
    channels: Mapping[int, str] = field(default_factory=dict)  # an inspection's places, by number
    lines: tuple[FaultLine, ...] = ()  # the first is among the features
    risen: Risen = field(default_factory=Risen)
    aspect: Literal["tones", "impacts"] | None = None  # if only these are asked about
    given: Evidence | None = None  # the evidence before the register filled it in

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
                places=other.places,
                lines=other.lines,
            )
            for other in self.other_stretches
        ]

    def with_line(self, line: FaultLine) -> "Query":
        """As if this were the only bearing line."""
        found = self.features[RECORDING]
        doubts = [each for each in self.doubts if each not in self.lines[0].doubts]
        return replace(
            self,
            features={RECORDING: replace(found, values={**found.values, **line.features})},
            doubts=self.doubts if line is self.lines[0] else (*doubts, *line.doubts),
            lines=(line,),
        )

    @property
    def warnings_for_a_case(self) -> tuple[str, ...]:
        """With those doubts that the user can mend."""
        usual = (Rule.NARROW_BAND, Rule.FAINT_LINE, Rule.NO_ENVELOPE, Rule.ENVELOPE_ONLY)
        return self.warnings + tuple(each.reason for each in self.doubts if each.rule not in usual)


@dataclass(frozen=True)
class Aspect:
    """A part of a query that may show a fault of its own: one of `faults`, which have `sign`."""

    query: Query
    sign: Sign | None
    faults: frozenset[str]
    another: bool = False  # it is worth asking even if such a fault has been found
