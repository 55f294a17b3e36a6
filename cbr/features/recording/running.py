"""A stretch of a recording as if its shaft had turned steadily, with that shaft's speed."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from casebase.model import Evidence, Recording
from cbr.features.doubts import Doubt
from cbr.features.recording.bearing import HIGHEST_ORDER
from cbr.features.recording.envelope import Envelope
from cbr.features.recording.families import HARMONICS
from cbr.features.recording.lines import Lines, low_lines
from cbr.features.recording.order_tracking import at_steady_speed, is_steady, speed_curve
from cbr.features.recording.shaft import (
    Shaft,
    find_shaft,
    obstacle_to_orders,
    stated_speeds,
    tachometer_curve,
    usable_speeds,
)
from cbr.features.recording.spectra import COMMON_TOP, Channel

TURNS = 64  # per segment, so that lines are equally sharp in orders at any speed
TOP_ORDER = HIGHEST_ORDER * len(HARMONICS)
ANY_SPEED = 3.0, 2000.0  # seconds per segment and the envelope's top in Hz, to search in


@dataclass(frozen=True, eq=False)
class Running:
    """`curve` is the speed against its mean, if it varied. Without orders, `spectra` is empty."""

    channels: list[Channel]
    envelopes: list[Envelope]
    curve: np.ndarray | None
    shaft: Shaft | None
    spectra: list[Lines]
    impacts: list[Lines]
    doubts: list[Doubt]

    @classmethod
    def of(
        cls, channels: list[Channel], recording: Recording, evidence: Evidence, known: Shaft | None
    ) -> Self:
        """`channels` are the recording's, as acceleration and in one block each."""
        envelopes = list(map(Envelope.of, channels))
        curve = None if known else _curve(channels, envelopes, recording, evidence)
        if curve is not None:
            channels = [
                Channel(at_steady_speed(each.blocks, curve), each.rate, each.rms)
                for each in channels
            ]
            envelopes = list(map(Envelope.of, channels))

        @cache
        def spectra(hz: float | None) -> tuple[list[Lines], list[Lines]]:
            seconds, top = (TURNS / hz, min(TOP_ORDER * hz, COMMON_TOP)) if hz else ANY_SPEED
            return (
                [low_lines(channel, seconds) for channel in channels],
                [envelope.lines(top, seconds) for envelope in envelopes if envelope.bands],
            )

        shaft, doubts = (
            (known, []) if known else find_shaft(recording, evidence, channels[0], spectra)
        )
        if shaft is None or obstacle_to_orders(channels[0], shaft.hz):
            return cls(channels, envelopes, curve, shaft, [], [], doubts)
        # The spectra that the search used will do, if they were made for this speed.
        made_for = stated_speeds(recording, evidence).get(shaft.source, shaft.hz)
        return cls(channels, envelopes, curve, shaft, *spectra(made_for), doubts)


def _curve(
    channels: list[Channel], envelopes: list[Envelope], recording: Recording, evidence: Evidence
) -> np.ndarray | None:
    if recording.quantity == "current":
        return None
    if recording.tachometer:
        curve = tachometer_curve(recording)
        curve = curve[: round(len(curve) * channels[0].blocks.size / len(recording.samples))]
        curve /= curve.mean()
        return None if is_steady(curve) else curve
    usable = usable_speeds(stated_speeds(recording, evidence), channels[0])
    return speed_curve(channels, envelopes, next(iter(usable.values()), None))
