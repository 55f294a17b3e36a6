"""A row's signals as their files turn out to be. Tables cannot ask, since readers use tables."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from casebase.errors import InputError
from casebase.model import RECORDING, SPECTRUM, Attachment, Observation, RecordingFile

_OF_SPECTRUM = ("channel", "channel_names", "quantity", "unit")


def as_found(files: Mapping[str, Attachment], details: Mapping[str, Any]) -> list[Observation]:
    """As `sensor.as_named`, but a recording that holds a spectrum is one.

    The details are meant for the first signal. The others take those that their files agree with.
    """
    from casebase.read import holds_spectrum

    (kind, file), *others = files.items()
    if kind == RECORDING and SPECTRUM not in files and holds_spectrum(file, details.get("channel")):
        kind = SPECTRUM
    return [
        Observation(kind, RecordingFile(file, **details)),
        *(Observation(kind, _as_it_agrees(file, details)) for kind, file in others),
    ]


def _as_it_agrees(file: Attachment, details: Mapping[str, Any]) -> RecordingFile:
    from casebase.read import read_spectrum

    signal = RecordingFile(file)
    for field in _OF_SPECTRUM:
        if field in details:
            with suppress(InputError):
                read_spectrum(described := replace(signal, **{field: details[field]}))
                signal = described
    return signal
