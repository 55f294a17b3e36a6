"""Sorting a broker's messages into the streams of machines, and their readings into rows."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import orjson

from casebase.cells.numbers import to_number
from casebase.cells.text import listed, quoted
from casebase.tables.sniffing import SPACES, find_separator, split_line
from cbr.monitor.records import Path, Record, SensorNames, common_start
from cbr.monitor.sources.places import Places
from cbr.monitor.sources.source import Warn

MOST_STREAMS, MOST_ORIGINS, MOST_HELD = 1000, 20_000, 50_000
EXAMPLES_SHOWN = 20
SHORTEST_PAUSE = 0.25  # seconds
_WITH_UNIT = re.compile(r"([-+]?[\d.,]{1,30}) ?[^\d\s,;]{1,8}(?:[23]/\w+)?")
_WHOLE_ROWS = "*"  # in place of the sensors of CSV, which is never joined with other messages


@dataclass
class Origin:
    """Where readings come from: what the wildcards matched, short of the sensor's name."""

    sensors: list[str] = field(default_factory=list)
    stream: str | None = None  # open until it is plain whether it is a machine or a part of one
    doubtful: list[str] = field(default_factory=list)  # names that may not be the machine's
    is_aside: bool = False  # its sensors only share their names with the machine's


@dataclass
class Tray:
    """A stream's next row, as far as it has come."""

    machine: str | None
    readings: dict[str, Any] = field(default_factory=dict)
    others: dict[str, Any] = field(default_factory=dict)
    sensors: list[str] = field(default_factory=list)
    header: str = ""  # the last that its CSV was given


@dataclass
class Sorted:
    """What must outlast a restart. The stream "" is the subscription's own."""

    origins: dict[str, Origin] = field(default_factory=dict)
    trays: dict[str, Tray] = field(default_factory=dict)
    held: list[tuple[str, dict[str, Any], dict[str, Any], float]] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)  # by origin, the latest last

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        origins = {key: Origin(**each) for key, each in saved["origins"].items()}
        trays = {key: Tray(**each) for key, each in saved["trays"].items()}
        return cls(origins, trays, saved["held"], saved["headers"])


@dataclass
class Post:
    """What has come for one stream."""

    lines: list[bytes] = field(default_factory=list)
    unusable: list[str] = field(default_factory=list)  # messages since the last line


@dataclass
class _Rounds:
    """Sensors that publish in turn: a round begins with the one that follows the long pause."""

    last: float = math.nan
    came: dict[str, tuple[float, bool]] = field(default_factory=dict)

    def begins(self, sensor: str, at: float) -> bool:
        """Only if it did so last time too, since the network pauses anywhere."""
        before, did = self.came.get(sensor, (-math.inf, False))
        pause, self.last = at - self.last, at
        does = pause > SHORTEST_PAUSE and (math.isinf(before) or pause > 0.6 * (at - before))
        self.came[sensor] = at, does
        return does and did


class Sorter:
    """Origins are one machine's parts unless they give the same sensor, or name other machines."""

    def __init__(self, places: Places, names: SensorNames, warn: Warn) -> None:
        self.sorted = Sorted()
        self.trouble: str | None = None
        self.places, self._names, self._warn = places, names, warn
        self._posts: dict[str, Post] = {}
        self._rounds: dict[str, _Rounds] = {}
        self._shown: set[str] = set()
        self._layouts: set[tuple[str | None, ...]] = set()  # of topics, with None for the machine

    def posts(self) -> dict[str, Post]:
        """By stream, since the last call."""
        posts, self._posts = self._posts, {}
        return posts

    def take(self, topic: str, payload: bytes, retained: bool, at: float) -> None:
        """A retained message is old, and comes again on each connection. Only a header counts."""
        levels, text = tuple(topic.split("/")), payload.decode("utf-8-sig", "replace").strip()
        place = self.places.origin(levels, len(levels))
        if self._is_others(place):
            return
        records = self._records(levels, text)
        if not (records or self._csv(place, text, retained) or retained):
            self._unusable(levels, place, f"{quoted(text)} on {quoted(topic)}")
        for record in () if retained else records:
            origin = *self.places.origin(record.path, len(levels)), *self.places.stated(record)
            if not self._is_others(origin):
                if (key := "/".join(origin)) not in self.sorted.origins:
                    self._admit(key, self.places.doubtful(record, origin, levels))
                self._sort(key, record.readings, record.others, at)
                if key in self.sorted.trays and origin and levels[-1] not in origin:
                    self._layouts.add(tuple(None if each in origin else each for each in levels))

    def _records(self, levels: Path, text: str) -> list[Record]:
        if self.places.named(levels[-1]) and self._names.find(levels[:-1]):  # plant/pressure/P-101
            found = self._records(levels[:-1], text)
            return [replace(each, others={"machine": levels[-1]} | each.others) for each in found]
        if text.startswith(("{", "[")):
            found = self._names.records(text, levels)
            return [each for each in found if each.readings or (each.others and not self._names)]
        if (sensor := self._names.find(levels)) and "\n" not in text:
            value = number[1] if (number := _WITH_UNIT.fullmatch(text)) else text.strip('"')
            if to_number(value) is not None or not find_separator([value]):
                return [Record(sensor[0], {sensor[1]: value[:200]})]
        return []

    def _csv(self, place: Path, text: str, retained: bool) -> bool:
        """Whether it is a header or rows. Rows without a header of their own take the latest."""
        if not text or text.startswith(("{", "[")):
            return False
        origin, headers = "/".join(place), self.sorted.headers
        first, *rest = lines = text.splitlines()
        titles, cells = _cells(first), _cells(lines[-1])
        names_some = sum(bool(self._names.find((each,))) for each in titles) > (len(titles) > 2)
        has_numbers = any(to_number(cell) is not None for cell in cells)
        is_header = all(to_number(each) is None for each in titles) and (
            names_some or has_numbers or (not self._names and (retained or not headers))
        )
        if is_header and (headers.pop(origin, "") != "" or len(headers) < MOST_STREAMS):
            headers[origin] = first
        header = headers.get(origin) or next(reversed(headers.values()), "")
        fits = (
            rest or not self.places.has_wildcard or (header and len(_cells(header)) == len(cells))
        )
        if retained or not (has_numbers and fits):
            return is_header
        if (stream := self._noted(origin, [_WHOLE_ROWS], True)) is not None:
            tray, body = self.sorted.trays[stream], rest if is_header else lines
            self._post(
                stream, "\n".join(body if header == tray.header else [header, *body]).encode()
            )
            tray.header = header
        return True

    def _sort(
        self, origin: str, readings: dict[str, Any], others: dict[str, Any], at: float
    ) -> None:
        stream = self._noted(origin, readings, len(readings) == len(self._names))
        if stream is not None:
            self._fill(stream, readings, others, at)
        elif self._is_open(origin) and len(self.sorted.held) < MOST_HELD:
            self.sorted.held.append((origin, readings, others, at))

    def _is_open(self, key: str) -> bool:
        origin = self.sorted.origins.get(key)
        return origin is not None and origin.stream is None and not origin.is_aside

    def _admit(self, key: str, doubtful: list[str]) -> Origin | None:
        origins = self.sorted.origins
        if len(origins) >= MOST_ORIGINS or len(self.sorted.trays) >= MOST_STREAMS:
            self.trouble = f"Over {MOST_STREAMS:,} machines: {quoted(key)} is not watched."
            return None
        return origins.setdefault(key, Origin(doubtful=doubtful))

    def _noted(self, key: str, sensors: Iterable[str], is_whole: bool) -> str | None:
        """The origin's stream. It is settled when a sensor comes again, as all have then come."""
        if not (origin := self.sorted.origins.get(key) or self._admit(key, [])):
            return None
        new = [sensor for sensor in sensors if sensor not in origin.sensors]
        origin.sensors += new
        origin.is_aside &= not new
        if self._is_open(key):
            # Only the other origins can show whose a doubtful name is.
            is_plain = is_whole and (not origin.doubtful or self.places.machine(_path(key)))
            if (is_plain or not new) and not self._set_aside(key):
                self._settle(_path(key))
        return origin.stream

    def _set_aside(self, key: str) -> bool:
        """Whichever place repeats a few of its machine's sensors, as a gateway's own `temp` does.

        Gives whether that is this one. If the other came first, this one takes over its stream.
        """
        origins, trays = self.sorted.origins, self.sorted.trays
        for part, whole in (pair for other in origins for pair in ((key, other), (other, key))):
            few, many = origins[part], origins[whole]
            is_csv = _WHOLE_ROWS in many.sensors and _WHOLE_ROWS not in few.sensors
            if (
                2 * len(few.sensors) <= len(self._names if is_csv else many.sensors)
                and (is_csv or {*few.sensors} < {*many.sensors})
                and not (few.is_aside or many.is_aside)
                and (few.stream is None or trays[few.stream].sensors == few.sensors)
                and self.places.is_part(_path(part), _path(whole))
            ):
                many.stream = few.stream if many.stream is None else many.stream
                few.stream, few.is_aside = None, True
                self.sorted.held = [each for each in self.sorted.held if each[0] != part]
                self._warn(
                    f"Left out, as its machine has that from elsewhere: {listed(few.sensors)}"
                    f" of {quoted(part)}."
                )
        return origins[key].is_aside

    def _settle(self, path: Path) -> None:
        origins, trays = self.sorted.origins, self.sorted.trays
        machine = self.places.machine(path)
        group = {_path(key): each for key, each in origins.items() if not each.is_aside}
        everywhere = set(group)
        for depth in range(len(path) + 1):
            group = {other: each for other, each in group.items() if other[:depth] == path[:depth]}
            sensors = [sensor for each in group.values() for sensor in each.sensors]
            is_apart = len(set(sensors)) == len(sensors) and _WHOLE_ROWS not in sensors
            if is_apart and all(self.places.machine(other) == machine for other in group):
                break
        else:
            group = {path: group[path]}
        stream = next((each.stream for each in group.values() if each.stream is not None), None)
        if stream is None:
            shared = common_start(list(group))
            stream = "" if self.places.only and "" not in trays else "/".join(shared)
            if machine:  # it may have a stream that has had nothing to use so far
                idle = (
                    n for n, tray in trays.items() if tray.machine == machine and not tray.sensors
                )
                stream = next(idle, stream)
            is_own = not (machine or (stream and self.places.only))
            own = self.places.own if is_own else machine
            elsewhere = {name for other in everywhere - group.keys() for name in other}
            own = own or self.places.guess(shared, group[path].doubtful, elsewhere)
            trays.setdefault(stream, Tray(own))
        tray = trays[stream]
        for each in group.values():
            each.stream = stream if each.stream is None else each.stream
            tray.sensors += [sensor for sensor in each.sensors if sensor not in tray.sensors]
        held, self.sorted.held = self.sorted.held, []
        for message in held:
            if (its := origins[message[0]].stream) is None:
                self.sorted.held.append(message)
            else:
                self._fill(its, *message[1:])

    def _fill(
        self, stream: str, readings: dict[str, Any], others: dict[str, Any], at: float
    ) -> None:
        """A row ends when it is full, when a sensor comes again, or at the pause between rounds."""
        tray, rounds = self.sorted.trays[stream], self._rounds.setdefault(stream, _Rounds())
        begins = rounds.begins(next(iter(readings), ""), at)
        if readings.keys() & tray.readings or (begins and tray.readings):
            self._end_row(stream)
        tray.sensors += [sensor for sensor in readings if sensor not in tray.sensors]
        tray.readings, tray.others = tray.readings | readings, others | tray.others
        if len(tray.readings) == len(set(tray.sensors) - {_WHOLE_ROWS}):
            self._end_row(stream)

    def _end_row(self, stream: str) -> None:
        tray = self.sorted.trays[stream]
        self._post(stream, orjson.dumps(tray.others | tray.readings))
        tray.readings, tray.others = {}, {}

    def _post(self, stream: str, lines: bytes) -> None:
        post = self._posts.setdefault(stream, Post())
        post.lines.append(lines + b"\n")
        post.unusable.clear()

    def _unusable(self, levels: Path, place: Path, example: str) -> None:
        """A machine that sends nothing else gets a stream, which shows that."""
        if levels[-1] not in self._shown and len(self._shown) < EXAMPLES_SHOWN:
            self._shown.add(levels[-1])
            self._warn(f"Left out, as it holds no reading of the base's sensors: {example}.")
        trays, machine = self.sorted.trays, self.places.machine(place)
        starts = ("/".join(place[:end]) for end in range(len(place), 0, -1))
        its = (name for name, tray in trays.items() if machine and tray.machine == machine)
        stream = next((start for start in starts if start in trays), next(its, ""))
        if not (stream or self.places.only or len(trays) >= MOST_STREAMS):
            ends = [end for end, level in enumerate(place, 1) if self.places.named(level)]
            if own := place[: ends[-1]] if ends else self._in_a_machines_place(levels):
                trays[stream := "/".join(own)] = Tray(machine or self.places.guess(own, (), ()))
        self._posts.setdefault(stream, Post()).unusable.append(example)

    def _in_a_machines_place(self, levels: Path) -> Path:
        """What stands in this topic where a topic with readings has its machine."""
        for layout in (each for each in self._layouts if len(each) == len(levels)):
            pairs = list(zip(layout, levels, strict=True))
            if all(usual in (None, level) for usual, level in pairs):
                return tuple(level for usual, level in pairs if usual is None)
        return ()

    def _is_others(self, path: Path) -> bool:
        if is_others := self.places.is_others(path):
            machine, only = self.places.machine(path), self.places.only
            self._warn(f"The messages of {machine} are left out, since this watches {only}.")
        return is_others


def _path(key: str) -> Path:
    return tuple(key.split("/")) if key else ()


def _cells(line: str) -> list[str]:
    return split_line(line, find_separator([line]) or SPACES)
