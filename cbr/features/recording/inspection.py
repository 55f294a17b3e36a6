"""The signals of one visit to a machine, read together."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from casebase.model import ENVELOPE_SPECTRUM, RECORDING, SPECTRUM, name_key
from cbr.features.doubts import Doubt, Rule, spoils_levels, unusable
from cbr.features.place import Place
from cbr.features.recording.analysis import Analysis
from cbr.features.recording.bearing import FaultLine
from cbr.features.recording.catalogue import NOTICEABLE, has_clear_line, is_portable
from cbr.features.recording.portable import highest
from cbr.features.recording.shaft import HARMONIC_ERROR, Shaft

SAME_SPEED = 0.03
SAME_LINE = 0.01  # the load, and so the slip, changes a little between two recordings
# The kinds of signal that show, for their whole point, what a rule says could not have shown.
_SHOWN_BY = {
    Rule.NO_ENVELOPE: (RECORDING, ENVELOPE_SPECTRUM),
    Rule.ENVELOPE_ONLY: (RECORDING, SPECTRUM),
    Rule.NARROW_BAND: (RECORDING, ENVELOPE_SPECTRUM),
    Rule.NO_SPEED: (RECORDING, SPECTRUM, ENVELOPE_SPECTRUM),
}


@dataclass(frozen=True, eq=False)
class Part:
    """One signal. `again` analyses it anew, at a speed that the others have settled."""

    kind: str
    place: Place
    position: int  # of its place among the base's channels, from 0
    rpm: float | None  # as stated: equal for the points of one shaft
    found: Analysis
    again: Callable[[Shaft], Analysis]

    def has(self, *rules: Rule) -> bool:
        return any(doubt.rule in rules for doubt in self.found.doubts)


def joined_analysis(parts: Sequence[Part]) -> Analysis:
    """A bad sensor spoils only its own part, unless all are bad."""
    bad = [(part, doubt) for part in parts if (doubt := unusable(part.found.doubts))]
    if len(bad) == len(parts):
        return parts[0].found
    good = _at_one_speed([part for part in parts if not unusable(part.found.doubts)])
    features = highest([_features(part) for part in good])
    lines = _sources(good)
    doubts = [
        Doubt(Rule.PART_UNUSABLE, f"{part.place.name or 'One signal'} was left out. {doubt.reason}")
        for part, doubt in bad
    ]
    places = [place for part in good for place in part.found.places]
    # An overloaded sensor still shows that its point is over the limit.
    places += [
        Place(each.point, each.direction, each.quantity, velocity_rms=each.velocity_rms)
        for part, doubt in bad
        for each in part.found.places
        if doubt.rule == Rule.SATURATED_SENSOR and not spoils_levels(part.found.doubts)
    ]
    # The speed is that of the first shaft, as its middle measurement has it.
    timed = [(part.rpm, part.found.shaft.hz, part.found) for part in good if part.found.shaft]
    of_one = sorted((each for each in timed if each[0] == timed[0][0]), key=lambda each: each[1])
    first = of_one[len(of_one) // 2][2] if of_one else good[0].found
    return replace(
        first,
        other_features=features,
        other_doubts=doubts + _doubts(good),
        lines=lines,
        places=places,
    )


def _at_one_speed(parts: list[Part]) -> list[Part]:
    """A shaft shows poorly in some directions. There, the speed is that which most others show."""
    sure = [p for p in parts if p.found.shaft and not p.has(Rule.SPEED_UNSURE, Rule.NO_SPEED)]
    settled = []
    for part in parts:
        shafts = [each.found.shaft for each in sure if each.rpm == part.rpm and each.found.shaft]
        usual = sorted(shafts, key=lambda each: each.hz)[len(shafts) // 2] if shafts else None
        own, found = part.found.shaft, part.found
        if usual and 2 * sum(_agree(each, usual) for each in shafts) > len(shafts):
            if own and _agree(own, usual):
                doubts = [each for each in found.other_doubts if each.rule != Rule.SPEED_UNSURE]
                found = replace(found, other_doubts=doubts)
            elif not (own and own.source == "tachometer"):
                found = part.again(replace(usual, error=max(usual.error, HARMONIC_ERROR)))
        settled.append(replace(part, found=found))
    return settled


def _agree(one: Shaft, other: Shaft) -> bool:
    return abs(one.hz / other.hz - 1) < SAME_SPEED


def _features(part: Part) -> dict[str, float]:
    """Its first channel takes its place's position. Phases between files would mean nothing."""

    def moved(key: str) -> str:
        found = re.fullmatch(r"channel(s?) (\S+): (.*)", key)
        assert found
        plural, own, name = found.groups()
        return f"channel{plural} {part.position + 1}{'' if own == '1' else f'.{own}'}: {name}"

    return {k if is_portable(k) else moved(k): v for k, v in part.found.other_features.items()}


def _doubts(parts: list[Part]) -> list[Doubt]:
    """One for each rule, naming the points at which it holds unless that is all of them."""
    standing: defaultdict[Rule, list[tuple[Part, Doubt]]] = defaultdict(list)
    for part in parts:
        beside = [
            each for each in parts if name_key(each.place.point) == name_key(part.place.point)
        ]
        for doubt in part.found.other_doubts:
            kinds = _SHOWN_BY.get(doubt.rule, ())
            if not any(each.kind in kinds and not each.has(doubt.rule) for each in beside):
                standing[doubt.rule].append((part, doubt))
    doubts = []
    for (_, first), *_ in standing.values():
        names = dict.fromkeys(
            part.place.name for part, _ in standing[first.rule] if part.place.name
        )
        some = names and len(standing[first.rule]) < len(parts)
        doubts.append(
            replace(first, reason=f"{', '.join(names)}: {first.reason}") if some else first
        )
    return doubts


def _sources(parts: list[Part]) -> list[FaultLine]:
    """Each bearing line once, as its own bearing shows it. Neighbours hear it, but more weakly."""
    heard = [
        (replace(line, point=part.place.point), part.found.shaft.hz)
        for part in parts
        if part.found.shaft
        for line in part.found.lines
    ]
    heard.sort(key=lambda pair: _telling(pair[0]), reverse=True)
    sources: list[FaultLine] = []
    while heard and (not sources or has_clear_line(heard[0][0].features)):
        first, shaft = heard[0]
        alike = [first] + [
            line
            for line, _ in heard[1:]
            if line.height > NOTICEABLE and _is_of(line, first, shaft, 0)
        ]
        point = max(alike, key=lambda line: (line.stated, line.strength)).point
        others = dict.fromkeys(line.point for line in alike if line.point and line.point != point)
        own = next(line for line in alike if line.point == point)
        sources.append(
            replace(own if _telling(own)[0] else first, point=point, heard_at=(*others,))
        )
        heard = [pair for pair in heard[1:] if not _is_of(pair[0], first, shaft, 2)]
    return sources


def _telling(line: FaultLine) -> tuple[bool, bool, float]:
    clear, rules = has_clear_line(line.features), {doubt.rule for doubt in line.doubts}
    return clear, clear and Rule.OTHER_ORDERS not in rules, line.height


def _is_of(line: FaultLine, source: FaultLine, shaft: float, reach: int) -> bool:
    """Whether it is the source's line, or within `reach` of its harmonics and sidebands."""
    family = np.add.outer(source.hz * np.arange(1, reach + 2), shaft * np.arange(-reach, reach + 1))
    return bool(np.abs(family / line.hz - 1).min() < SAME_LINE)
