"""All the features of one piece of evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from casebase.errors import InputError
from casebase.model import Evidence, Recording
from casebase.read import read_recording, read_series
from casebase.store.features import Features
from cbr.features.channels import arranged, sensors_of
from cbr.features.series import series_features

# Raise this whenever a feature changes: cached features and learned state are then made anew.
FEATURE_VERSION = 1

MEASUREMENTS, RECORDING, SERIES = NUMERIC_KINDS = ("measurements", "recording", "series")
CODES, TEXT = TOKEN_KINDS = ("codes", "text")


@dataclass(frozen=True)
class Query:
    """Evidence with its features, by kind. Codes and text are used as they stand."""

    evidence: Evidence
    features: Mapping[str, Features]
    warnings: tuple[str, ...] = ()
    recording: Recording | None = None  # decoded, when it was at hand

    @property
    def kinds(self) -> list[str]:
        numeric = [kind for kind, found in self.features.items() if found.values]
        return numeric + [kind for kind in TOKEN_KINDS if getattr(self.evidence, kind)]


def extract(evidence: Evidence, channel_positions: Sequence[int] = ()) -> Query:
    measurements = evidence.measurements
    if evidence.rpm is not None and evidence.recording is None:
        measurements = {**measurements, "rpm": evidence.rpm}
    # Always present, so that the cache can tell a case without features from one not yet done.
    features = {MEASUREMENTS: Features(measurements)}
    warnings: list[str] = []
    recording = None
    if evidence.recording:
        from cbr.features.recording import recording_features

        name = evidence.recording.attachment.name
        recording = read_recording(evidence.recording)
        try:
            values, notes = recording_features(
                arranged(recording, list(channel_positions)), evidence
            )
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        features[RECORDING] = Features(values, sensors_of(recording))
        warnings += [*recording.warnings, *notes]
    if evidence.series:
        series = read_series(evidence.series)
        features[SERIES] = Features(series_features(series))
        warnings += series.warnings
    return Query(evidence, features, tuple(warnings), recording)


def split_unit(kind: str, name: str) -> tuple[str, str | None]:
    """A feature's label and unit. Users' own names stay as they were typed."""
    if kind == RECORDING and name.endswith("]"):
        label, _, unit = name[:-1].rpartition(" [")
        return label, unit
    return name, None
