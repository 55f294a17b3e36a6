"""All the features of one piece of evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from casebase.errors import InputError
from casebase.features import FeatureValues
from casebase.model import CODES, MEASUREMENTS, RECORDING, SERIES, TEXT, Evidence, Recording
from casebase.read import read_recording, read_series
from cbr.features.channels import arranged, sensors_of
from cbr.features.doubts import Doubt, Rule
from cbr.features.series import series_features
from cbr.features.speed import Speed
from cbr.features.stretch import Stretch

# Raise this whenever a feature changes: cached features and learned state are then made anew.
FEATURE_VERSION = 2

NUMERIC_KINDS = (MEASUREMENTS, RECORDING, SERIES)
# Cached beside a recording's features, and never compared: its speed, and a 1 for each doubt.
CONTEXT, RPM = "recording context", "rpm"
TOKEN_KINDS = (CODES, TEXT)


@dataclass(frozen=True)
class Query:
    """Evidence with its features, by kind. Codes and text are used as they stand."""

    evidence: Evidence
    features: Mapping[str, FeatureValues]
    warnings: tuple[str, ...] = ()
    recording: Recording | None = None  # decoded, when it was at hand
    doubts: tuple[Doubt, ...] = ()
    speed: Speed | None = None
    stretch: Stretch = field(default_factory=Stretch)  # what the recording's features are of
    other_stretches: tuple["Query", ...] = ()  # of a long recording, without evidence or samples

    @property
    def rpm(self) -> float | None:
        return self.speed.rpm if self.speed else None

    @property
    def stretches(self) -> list["Query"]:
        """A query for each distinct stretch of the recording."""
        evidence, recording, others = self.evidence, self.recording, self.other_stretches
        return [self, *(replace(each, evidence=evidence, recording=recording) for each in others)]

    @property
    def warnings_for_a_case(self) -> tuple[str, ...]:
        """With those doubts that the user can mend."""
        usual = (Rule.NARROW_BAND, Rule.FAINT_LINE)
        return self.warnings + tuple(each.reason for each in self.doubts if each.rule not in usual)

    @property
    def kinds(self) -> list[str]:
        numeric = [kind for kind, found in self.features.items() if found.values]
        return numeric + [kind for kind in TOKEN_KINDS if getattr(self.evidence, kind)]


def extract(evidence: Evidence, channel_positions: Sequence[int] = ()) -> Query:
    measurements = evidence.measurements
    if evidence.rpm is not None and evidence.recording is None:
        measurements = {**measurements, "rpm": evidence.rpm}
    # Always present, so that the cache can tell a case without features from one not yet done.
    features = {MEASUREMENTS: FeatureValues(measurements)}
    warnings: tuple[str, ...] = ()
    if evidence.series:
        series = read_series(evidence.series)
        features[SERIES], warnings = FeatureValues(series_features(series)), series.warnings
    if not evidence.recording:
        return Query(evidence, features, warnings)
    from cbr.features.recording import analyse

    recording = read_recording(evidence.recording)
    try:
        found = analyse(arranged(recording, list(channel_positions)), evidence)
    except InputError as error:
        raise InputError(f"{evidence.recording.attachment.name}: {error}") from None
    first, *others = (
        Query(
            Evidence(),
            features | {RECORDING: FeatureValues(each.features, sensors_of(recording))},
            recording.warnings + warnings,
            doubts=tuple(each.doubts),
            speed=each.speed,
            stretch=each.stretch,
        )
        for each in found
    )
    return replace(first, evidence=evidence, recording=recording, other_stretches=tuple(others))


def split_unit(kind: str, name: str) -> tuple[str, str | None]:
    """A feature's label and unit. Users' own names stay as they were typed."""
    if kind == RECORDING and name.endswith("]"):
        label, _, unit = name[:-1].rpartition(" [")
        return label, unit
    return name, None
