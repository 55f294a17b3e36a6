"""From verdicts on windows to episodes: opened once, named as evidence builds up, closed once."""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from casebase.store.alerts import AlertDetails
from cbr.monitor.detect.departure import MOST_NAMED
from cbr.monitor.detect.level import SMOOTHING
from cbr.monitor.detect.pattern import SPAN
from cbr.monitor.judge import CLEAR, ON_DELAY, Verdict
from cbr.monitor.rows import Window
from cbr.monitor.views.view import WindowPlan
from cbr.reuse.calibration import SURE

CALM = 0.9  # of the limit; a machine that hovers at the limit has not recovered
FADING = 0.97  # of earlier windows' votes, per window
OVERTAKE = 1.2  # how far a name must lead to replace another
ENOUGH_VOTES = 0.3
HEALTHY_AS_NOVEL = 0.3  # the vote of a window that departs, yet is most like the healthy cases
NOVEL = ""
CASES_NAMED = 3
FIRST_NAMED = 3  # sensors of the onset that no later one displaces


@dataclass
class Episode:
    fingerprint: str
    start_row: int
    finding: AlertDetails
    number: int = 0  # given when it is stored
    row: int = 0
    last_kept_row: int = 0
    windows: int = 0
    calm: int = 0
    left_its_level: bool = False
    votes: dict[str, float] = field(default_factory=dict)
    blame: dict[str, float] = field(default_factory=dict)
    departing: dict[str, int] = field(default_factory=dict)  # windows in a row, by sensor
    reported: list[str] = field(default_factory=list)  # sensors whose departure is no news
    joined: list[str] = field(default_factory=list)  # those that were news, latest last
    has_stalled: bool = False
    is_settled: bool = False  # a replay of samples that already have their finding


@dataclass(frozen=True)
class Transition:
    """Without an `event`, only the evidence has changed."""

    episode: Episode
    event: Literal["opened", "renamed", "closed"] | None
    row: int
    finding: AlertDetails
    evidence: Verdict | None = None
    has_spread: bool = False  # to a further sensor, or the machine has stalled


@dataclass
class Episodes:
    """A stream's open episodes: one of the machine, and one of silence."""

    stream: str
    fault: Episode | None = None
    silence: Episode | None = None

    def is_naming(self, plan: WindowPlan) -> bool:
        return bool(self.fault and self.fault.windows * plan.hop <= 2 * plan.length)

    def judged(self, verdict: Verdict, plan: WindowPlan) -> Iterator[Transition]:
        window, episode = verdict.look.window, self.fault
        per_window = math.ceil(plan.length / plan.hop)
        if episode is None:
            if not verdict.abnormal:
                return
            finding = AlertDetails("novel anomaly", [])
            episode = self.fault = Episode(self._fingerprint(window), window.row, finding)
        episode.row, episode.windows = window.row, episode.windows + 1
        if episode.windows <= max(8 * per_window, 100 if plan.length == 1 else 0):
            episode.last_kept_row = window.row
        has_spread = _spreads(episode, verdict, plan)
        if verdict.abnormal:
            episode.calm = 0
            yield from _named(episode, verdict, per_window, has_spread)
        elif not CALM < verdict.departure.score <= CLEAR:
            episode.calm += 1
            if episode.calm >= _calm_windows(plan):
                self.fault = None
                yield Transition(episode, "closed", window.row, episode.finding)

    def silent(self, sensors: list[str] | None, row: int, mark: object) -> Iterator[Transition]:
        """The sensors that are silent now; an empty list is the whole stream, None is nothing."""
        episode = self.silence
        if episode:
            episode.row = row
        if sensors is None:
            if episode:
                self.silence = None
                yield Transition(episode, "closed", row, episode.finding)
            return
        finding = AlertDetails("silent sensor", sensors)
        if episode is None:
            fingerprint = _digest(repr((self.stream, row, sensors, mark)).encode())
            self.silence = Episode(fingerprint, row, finding, row=row, last_kept_row=row)
            yield Transition(self.silence, "opened", row, finding)
        elif finding != episode.finding:
            episode.finding = finding
            yield Transition(episode, "renamed", row, finding)

    def lost(self, row: int, problem: str) -> Iterator[Transition]:
        """Readings that never came are over at once, but somebody must hear of them."""
        finding = AlertDetails("lost data", [], problem=problem)
        fingerprint = _digest(repr((self.stream, row, problem)).encode())
        episode = Episode(fingerprint, row, finding, row=row, last_kept_row=row)
        yield from (Transition(episode, event, row, finding) for event in ("opened", "closed"))

    def _fingerprint(self, window: Window) -> str:
        rows = window.recent
        place = repr((self.stream, window.row)).encode()
        return _digest(place + rows.values.tobytes() + rows.times.tobytes())


def _calm_windows(plan: WindowPlan) -> int:
    """How many in a row show that the machine has recovered."""
    rows = min(plan.length, max(SPAN, plan.length // 2))
    return SMOOTHING if plan.length == 1 else max(2, math.ceil(rows / plan.hop))


def _spreads(episode: Episode, verdict: Verdict, plan: WindowPlan) -> bool:
    """A further sensor counts once, when it has departed clearly and for long enough."""
    clear = verdict.departure.clear if verdict.abnormal else []
    stands = verdict.abnormal and verdict.look.window.idle
    # A stall's first windows hold the stroke that it broke off.
    stalls = stands and not episode.has_stalled and episode.windows > 2
    episode.has_stalled |= stands
    if stalls:  # the name of the cycles before says nothing about it
        episode.votes.clear()
    episode.departing = {name: episode.departing.get(name, 0) + 1 for name in clear}
    further = [name for name in clear if name not in episode.reported]
    if episode.windows == 1:
        episode.reported += further
        return False
    needed = 1 if stalls else max(2, math.ceil(ON_DELAY / plan.hop))
    further = [name for name in further if episode.departing[name] >= needed]
    episode.reported += further
    episode.joined += further[::-1]
    return stalls or bool(further)


def _sensors(episode: Episode) -> list[str]:
    """Those most to blame at the onset, with room for the latest that joined."""
    blame = episode.blame
    ranked = sorted(blame, key=blame.__getitem__, reverse=True)
    first = [name for name in ranked if blame[name] >= blame[ranked[0]] / 6]
    later = [name for name in episode.joined if name not in first[:FIRST_NAMED]]
    later = later[FIRST_NAMED - MOST_NAMED :]
    return [name for name in first if name not in later][: MOST_NAMED - len(later)] + later


def _named(
    episode: Episode, verdict: Verdict, per_window: int, has_spread: bool
) -> Iterator[Transition]:
    departure, before, is_new = verdict.departure, episode.finding, episode.windows == 1
    is_young = episode.windows <= per_window
    # A pattern still departs for a while after the machine has recovered.
    is_over = departure.lingering and episode.left_its_level and not verdict.recognised
    episode.left_its_level |= not departure.lingering
    if is_over and not has_spread:
        return
    for rank, sensor in enumerate(departure.sensors if episode.windows <= 2 * per_window else ()):
        episode.blame[sensor] = episode.blame.get(sensor, 0) + 1 / (1 + rank)
    sensors = _sensors(episode)
    # The first windows are mostly of the time before.
    share = 1 if verdict.recognised and is_new else min(1, episode.windows / per_window)
    _vote(episode.votes, verdict, share**2)
    episode.finding = finding = replace(_finding(episode, verdict, share == 1), sensors=sensors)
    row, is_renamed = verdict.look.window.row, _name_of(finding) != _name_of(before)
    if is_new or is_renamed or has_spread:
        episode.reported += [name for name in sensors if name not in episode.reported]
        # A further sensor is no reason to replace the window that bore the name out.
        evidence = verdict if is_renamed or is_young or not finding.diagnosis else None
        event: Literal["opened", "renamed"] = "opened" if is_new else "renamed"
        yield Transition(episode, event, row, finding, evidence, has_spread)
    elif is_young:
        yield Transition(episode, None, row, finding, verdict)


def _name_of(finding: AlertDetails) -> object:
    return finding.kind, finding.faults, finding.status, finding.problem


def _vote(votes: dict[str, float], verdict: Verdict, weight: float) -> None:
    chances = {} if verdict.novel else verdict.chances
    if chances is None:
        return
    rest = 1 if verdict.novel else HEALTHY_AS_NOVEL * max(0, 1 - sum(chances.values()))
    for name in votes:
        votes[name] *= FADING
    for name, chance in {**chances, NOVEL: rest}.items():
        votes[name] = votes.get(name, 0) + weight * chance


def _finding(episode: Episode, verdict: Verdict, is_whole: bool) -> AlertDetails:
    """A name is taken up only in a window that bears it out, since that becomes the evidence."""
    votes, held = episode.votes, episode.finding
    if verdict.problem and not (held.diagnosis or held.problem):
        return AlertDetails("sensor fault", held.sensors, problem=verdict.problem)
    if held.problem and not verdict.problem:
        held = AlertDetails("novel anomaly", held.sensors)
    if verdict.chances is None:
        return held
    chances = {} if verdict.novel else verdict.chances
    name, latest = held.diagnosis or NOVEL, max(chances, key=chances.__getitem__, default=NOVEL)
    if name in verdict.found and name in chances:  # the others are no rivals of it
        latest = name
    is_sure = is_whole and chances.get(latest, 0) >= SURE
    is_surer = is_sure and held.status != "match"
    overtakes = votes.get(latest, 0) > OVERTAKE * votes.get(name, 0)
    leads = votes.get(latest, 0) == max(votes.values(), default=0)
    is_first = verdict.recognised and episode.windows == 1
    if latest != name and (is_first or (overtakes and leads and votes[latest] >= ENOUGH_VOTES)):
        name = latest
    elif latest != name or not (is_surer or set(_beside(name, verdict)) - set(held.also)):
        return held
    if name == NOVEL:
        return AlertDetails("novel anomaly", held.sensors)
    answer = verdict.answer
    repairs = [r.repair for d in answer.diagnoses if d.diagnosis == name for r in d.repairs]
    return AlertDetails(
        "known fault",
        held.sensors,
        "match" if is_sure else "uncertain",
        name,
        round(chances[name], 4),
        next(iter(repairs), None),
        tuple(case.id for case in answer.cases if case.diagnosis == name)[:CASES_NAMED],
        also=_beside(name, verdict),
    )


def _beside(name: str, verdict: Verdict) -> tuple[str, ...]:
    """The faults that were found together with this one."""
    return tuple(each for each in verdict.found if each != name and name in verdict.found)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
