"""All the features of a recording."""

import math
from itertools import zip_longest

import numpy as np

from casebase.errors import InputError
from casebase.limits import MIN_SAMPLES
from casebase.model import Evidence, Recording
from cbr.features.doubts import Doubt, Rule, unusable
from cbr.features.recording.analysis import Analysis
from cbr.features.recording.balance import balance
from cbr.features.recording.catalogue import STRONGEST, has_clear_line
from cbr.features.recording.checks import no_machine, sensor_fault
from cbr.features.recording.levels import Measured, places_of, scaled_levels
from cbr.features.recording.portable import portable_features
from cbr.features.recording.running import Running
from cbr.features.recording.shaft import Shaft, stated_speeds
from cbr.features.recording.signature import signature
from cbr.features.recording.spectra import Channel
from cbr.features.recording.stretches import distinct_stretches
from cbr.features.recording.velocity import TO_ACCELERATION
from cbr.features.stretch import Stretch

MIN_SECONDS = 0.02
# Speech has pauses, noise may drift and a tune has no peaks, with nothing wrong with the sensor.
MISTAKEN_FOR = {
    (Rule.LOOSE_SENSOR, Rule.NO_MACHINE),
    (Rule.LOOSE_SENSOR, Rule.STOPPED),
    (Rule.SATURATED_SENSOR, Rule.NO_MACHINE),
}


def analyse(recording: Recording, evidence: Evidence, shaft: Shaft | None = None) -> list[Analysis]:
    """One for each distinct stretch. The most telling is first, and stands for a stored case.

    Parameters
    ----------
    recording
        From `casebase.read.read_recording`, or made from an array.
    evidence
        Gives the speed, the forcing orders and the supply, where known.
    shaft
        The speed, if other recordings have settled it.
    """
    needed = max(MIN_SAMPLES, math.ceil(MIN_SECONDS * recording.rate))
    if len(recording.samples) < needed:
        raise InputError(
            f"The recording is too short: {len(recording.samples)} samples, where at least"
            f" {needed} are needed. Record for a second or more."
        )
    if evidence.rpm is not None and evidence.rpm <= 0:
        raise InputError(f"rpm is {evidence.rpm:g}. Give a value above 0, or leave it empty.")
    stated = next(iter(stated_speeds(recording, evidence).values()), None)
    stretches = distinct_stretches(recording, stated and 60 * stated)
    found = [_analysis(recording, evidence, stretch, stated, shaft) for stretch in stretches]
    if not any(each.features for each in found):
        raise InputError("The recording is silent; check the sensor and record again.")
    return sorted(found, key=_how_telling, reverse=True)


def recording_features(
    recording: Recording, evidence: Evidence
) -> tuple[dict[str, float], list[str]]:
    """The most telling stretch's features by name, and warnings.

    A feature that cannot be measured is left out.

    Parameters
    ----------
    recording
        From `casebase.read.read_recording`, or made from an array.
    evidence
        Gives the speed, the forcing orders and the supply, where known.
    """
    first = analyse(recording, evidence)[0]
    return first.features, [doubt.reason for doubt in first.doubts]


def refine_rpm(recording: Recording, rpm: float) -> float:
    """The shaft speed that the recording shows, with `rpm` as a hint; else `rpm` itself.

    Parameters
    ----------
    recording
        Of the running machine.
    rpm
        The speed that it is thought to run at.
    """
    speed = analyse(recording, Evidence(rpm=rpm))[0].speed
    return speed.rpm if speed else rpm


def _how_telling(found: Analysis) -> tuple[bool, bool, float, float]:
    usable = unusable(found.doubts) is None
    line = found.features.get(STRONGEST, 0)
    return (
        bool(found.features),
        usable,
        line * has_clear_line(found.features),
        max((each.rms or 0 for each in found.places), default=0),
    )


def _analysis(
    whole: Recording,
    evidence: Evidence,
    stretch: Stretch,
    stated: float | None,
    known: Shaft | None,
) -> Analysis:
    recording = whole.part(stretch.samples)
    channels, doubts = _working_channels(recording, stated)
    if not channels:
        return Analysis(stretch, other_doubts=doubts)
    to_acceleration = TO_ACCELERATION.get(recording.unit, (0, 1.0))
    accelerations = {n: each.differentiated(*to_acceleration) for n, each in channels.items()}
    running = Running.of([*accelerations.values()], recording, evidence, known)
    other, by_sensor = no_machine(recording, running, stated), unusable(doubts)
    if other and (by_sensor is None or (by_sensor.rule, other.rule) in MISTAKEN_FOR):
        doubts = [other]
    features, lines, blind = portable_features(
        [*accelerations.values()], running, evidence, recording.quantity
    )
    hz = running.shaft.hz if running.shaft and running.spectra else None
    measured = [
        Measured(number, channels[number], accelerations[number], tones)
        for number, tones in zip_longest(channels, running.spectra)
    ]
    for each in measured:
        own = signature(accelerations[each.number]) | scaled_levels(each, recording.unit, hz)
        features |= {f"channel {each.number}: {name}": value for name, value in own.items()}
    features |= balance(accelerations, recording.quantity == "current")
    places = places_of(measured, recording, evidence, hz, lines)
    doubts += running.doubts + blind
    return Analysis(stretch, features, doubts, lines, places, running.shaft, running.curve)


def _working_channels(
    recording: Recording, stated: float | None
) -> tuple[dict[int, Channel], list[Doubt]]:
    """By their number from 1. Those with a faulty sensor are left out, unless all are faulty."""
    channels, faults, count = {}, {}, recording.samples.shape[1]
    for number, samples in enumerate(recording.samples.T, 1):
        if np.isfinite(samples[0]) and (channel := Channel.whole(samples, recording.rate)).rms > 0:
            channels[number] = channel
            if fault := sensor_fault(samples, channel, recording.unit, stated):
                faults[number] = fault
    if not channels:
        return {}, [Doubt(Rule.DEAD_SENSOR, "The signal is silent. Check the sensor's cable.")]
    if len(faults) == len(channels):
        return channels, list(faults.values())[:1]
    return {number: each for number, each in channels.items() if number not in faults}, [
        Doubt(Rule.PART_UNUSABLE, f"Channel {number} of {count} was left out. {fault.reason}")
        for number, fault in faults.items()
    ]
