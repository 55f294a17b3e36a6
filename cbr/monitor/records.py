"""Finding sensors' readings in JSON of any shape, and under a topic's name."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from typing import Any

import orjson

from casebase.read.units import split_unit

Path = tuple[str, ...]  # a topic's levels, then the keys that lead to a value

# Names that say no more than "here is the reading".
VALUE = frozenset(
    {"value", "values", "val", "v", "state", "reading", "readings", "measurement", "measurements"}
    | {"measured", "actual", "pv", "data", "payload", "telemetry", "json", "sensor", "sensors"}
    | {"metrics", "fields", "d"}
)
_NO_READING = re.compile(
    r"(set|setpoint|target|cmd|command|config|limit|threshold|alarm|min|max|unit|quality)s?"
    r"|previous|desired"
)
_NAMING = ("name", "sensor", "tag", "metric", "key", "n", "type", "id")
_QUALITY = ("quality", "q", "statuscode", "valid")
_NOT_FINITE = re.compile(r'("(?:\\.|[^"\\])*")|[-+]?\b(?:nan|inf(?:inity)?)\b', re.IGNORECASE)
_DEEPEST = 20


@dataclass(frozen=True)
class Record:
    """One moment's readings of the sensors under one path, and the fields beside them."""

    path: Path
    readings: dict[str, Any]
    others: dict[str, Any] = field(default_factory=dict)


@lru_cache(50_000)
def letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


class SensorNames:
    """`oil_temp`, `oilTemp` and `oil/temp` all name "Oil temp [°C]", if no other is so called."""

    def __init__(self, sensors: Collection[str]) -> None:
        spelt = {(letters(way), n) for n in sensors for way in (n, split_unit(n)[0])}
        uses = Counter(way for way, _ in spelt)
        self._by_letters = {way: name for way, name in spelt if way and uses[way] == 1}
        self._exact = {name.casefold(): name for name in sensors}
        self.find = lru_cache(50_000)(self._find)

    def __len__(self) -> int:
        return len(self._exact)

    def records(self, text: str, topic: Path = ()) -> list[Record]:
        """None from malformed JSON. A bare nan, which many devices write, is a missing value."""
        try:
            value = orjson.loads(_NOT_FINITE.sub(lambda found: found[1] or "null", text))
        except orjson.JSONDecodeError:
            return []
        return [record for row in self._rows(value, topic) for record in self._sorted(row)]

    def _find(self, path: Path) -> tuple[Path, str] | None:
        """The names above the sensor that a path ends in, and that sensor."""
        words = list(map(letters, path))
        for end in range(len(path), 0, -1):
            for start in range(max(0, end - 3), end):
                name = self._exact.get("/".join(path[start:end]).casefold())
                if name := name or self._by_letters.get("".join(words[start:end])):
                    is_other = start and _NO_READING.fullmatch(words[start - 1])
                    return None if is_other else (path[:start], name)
            if words[end - 1] not in VALUE:
                break
        return None

    def _rows(self, value: Any, path: Path) -> list[dict[Path, Any]]:
        """A list of objects is a row each, or one row if each names its sensor."""
        if not isinstance(value, dict | list):
            return [{path: value}]
        if len(path) > _DEEPEST:
            return []
        if isinstance(value, list):
            rows: list[dict[Path, Any]] = []
            for each in (each for each in value if isinstance(each, dict)):
                for row in self._rows(each, path):
                    if rows and _name_in(each) and not any(map(self.find, row.keys() & rows[-1])):
                        rows[-1] |= row
                    else:
                        rows.append(row)
            return rows
        if name := _name_in(value):
            named = (*path, *re.split(r"[./]", name))
            path = named if self.find(named) or not self.find(path) else path
        shared: dict[Path, Any] = {}
        several = []
        for key, each in value.items():
            if len(rows := self._rows(each, (*path, key))) == 1:
                shared |= rows[0]
            else:
                several += [row for row in rows if not self or any(map(self.find, row))]
        rows = [shared | row for row in several] or [shared]
        if _is_bad(value):
            return [{at: None if self.find(at) else v for at, v in row.items()} for row in rows]
        return rows

    def _sorted(self, row: dict[Path, Any]) -> Iterator[Record]:
        """A sensor under two names side by side is two machines', or else cannot be told."""
        places: dict[str, dict[Path, Any]] = {}
        others = {}
        for path, value in sorted(row.items(), key=lambda item: -len(item[0])):
            if found := self.find(path):
                places.setdefault(found[1], {})[found[0]] = value
            elif not self.find(path[-1:]):
                others[path[-1]] = value
        by_path: dict[Path, dict[str, Any]] = {}
        for sensor, values in places.items():
            for path, value in values.items():
                if len(path) == min(map(len, values)):
                    by_path.setdefault(path, {})[sensor] = value
        uses = Counter(name for its in by_path.values() for name in its)
        if max(uses.values(), default=1) > 1 and len(set(map(len, by_path))) == 1:
            yield from (Record(path, readings, others) for path, readings in by_path.items())
        else:
            given = (pair for its in by_path.values() for pair in its.items())
            readings = {name: value if uses[name] == 1 else None for name, value in given}
            yield Record(common_start(list(by_path)), readings, others)


def common_start(paths: list[Path]) -> Path:
    shared = takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False))
    return tuple(names[0] for names in shared)


def _is_bad(value: dict[str, Any]) -> bool:
    """As OPC gateways mark a reading that they cannot vouch for."""
    marks = (each for key, each in value.items() if letters(key) in _QUALITY)
    return any(each is False or str(each).casefold().startswith("bad") for each in marks)


def _name_in(value: dict[str, Any]) -> str | None:
    """Of an object such as {"name": "flow", "value": 5}."""
    if VALUE.isdisjoint(key for key, each in value.items() if not isinstance(each, dict | list)):
        return None
    return next((name for key in _NAMING if isinstance(name := value.get(key), str)), None)
