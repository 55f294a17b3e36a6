"""Reasons why an answer is no `match`."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Rule(StrEnum):
    # What was recorded is no running machine.
    DEAD_SENSOR = "dead sensor"
    SATURATED_SENSOR = "saturated sensor"
    SETTLING_SENSOR = "settling sensor"
    LOOSE_SENSOR = "loose sensor"
    JOLTS = "irregular jolts"
    STOPPED = "stopped machine"
    ONE_TONE = "hum or tone"
    NO_MACHINE = "no machine"
    # A fault could not have shown.
    NARROW_BAND = "narrow band"
    NO_SPEED = "no speed"
    HIDDEN_LINE = "hidden line"
    PART_UNUSABLE = "partly unusable"
    NO_UNIT = "no unit"
    NO_ENVELOPE = "no envelope"
    ENVELOPE_ONLY = "envelope only"
    LEVEL_ONLY = "overall level only"
    # The features may mislead.
    SPEED_UNSURE = "speed unsure"
    OTHER_ORDERS = "other orders"
    PART_UNCLEAR = "part unclear"
    ESTIMATED_BEARING = "estimated bearing"
    FAINT_LINE = "faint line"
    USUAL_LINE = "usual line"
    # The cases have not earned it.
    SIMULATED_ONLY = "simulated only"
    ONE_CASE = "one case"
    NEW_MACHINE = "new machine"
    PARTLY_UNLIKE = "partly unlike"
    TWINS_DISAGREE = "twins disagree"
    FILTERED = "filtered"
    # Of a stored case: a file of it is no longer read as it stands.
    UNREAD = "file not read"


UNUSABLE = frozenset(
    {Rule.DEAD_SENSOR, Rule.SATURATED_SENSOR, Rule.SETTLING_SENSOR, Rule.LOOSE_SENSOR}
    | {Rule.JOLTS, Rule.STOPPED, Rule.ONE_TONE, Rule.NO_MACHINE}
)
BLIND_SPOTS = frozenset(
    {Rule.NARROW_BAND, Rule.NO_SPEED, Rule.HIDDEN_LINE, Rule.PART_UNUSABLE}
    | {Rule.NO_UNIT, Rule.NO_ENVELOPE, Rule.ENVELOPE_ONLY, Rule.LEVEL_ONLY}
)
# These say nothing against a fault that shows in the tones.
OF_A_LINE = frozenset(
    {Rule.HIDDEN_LINE, Rule.OTHER_ORDERS, Rule.PART_UNCLEAR, Rule.ESTIMATED_BEARING}
    | {Rule.FAINT_LINE, Rule.USUAL_LINE}
)


@dataclass(frozen=True)
class Doubt:
    """A rule that speaks against a `match`; `reason` says why in words, and what to do."""

    rule: Rule
    reason: str


def unusable(doubts: Iterable[Doubt]) -> Doubt | None:
    """Why the recording has to be taken again, if it has."""
    return next((doubt for doubt in doubts if doubt.rule in UNUSABLE), None)


def spoils_levels(doubts: Iterable[Doubt]) -> bool:
    """A drifting offset reads as a large velocity."""
    return any(doubt.rule in (Rule.SETTLING_SENSOR, Rule.LOOSE_SENSOR) for doubt in doubts)
