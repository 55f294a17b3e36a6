"""Which machine a message is from, as far as its topic and its fields tell."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Self

from casebase.model import name_key
from casebase.store.named_machines import named_machines
from cbr.engine.base import Base
from cbr.monitor.records import VALUE, Path, Record, common_start, letters

_NO_MACHINE = VALUE | {"all", "header", "columns", "csv", "rows", "samples", "stream", "tele"}
_WHOSE = re.compile(r"(machine|device|dev|asset|equipment|station|serial)(id|name|eui|no|number)?")
_PLAINLY_WHOSE = ("machine", "asset", "equipment")
# These may as well name the message or its sensor.
_PERHAPS_WHOSE = re.compile(r"(sensor|node|client|source|host|unit)?(id|name|tag)?")
_TAG = re.compile(r"[A-Z]{1,4}-\d{1,5}[A-Z]?")


class Places:
    """`machines` has the base's name for each that it knows, by any of its names."""

    def __init__(self, pattern: str, machines: Mapping[str, str], only: str | None = None) -> None:
        self._pattern, self.only = pattern.split("/"), only
        machines = {**machines, only: only} if only else machines
        self._known = {name_key(name): present for name, present in machines.items()}
        self._series = {its for name in self._known if (its := _series(name)).strip("#-_")}
        self.named = lru_cache(50_000)(self._named)
        self.own = only or self.machine(tuple(self._pattern))  # of a stream without another

    @classmethod
    def of(cls, base: Base, pattern: str, only: str | None) -> Self:
        register = base.register()
        names = [*(each.name for each in named_machines(base.store).values()), *register.machines]
        return cls(pattern, {name: name for name in names} | register.names.former, only)

    @property
    def has_wildcard(self) -> bool:
        return bool({"+", "#"} & set(self._pattern))

    def origin(self, path: Path, levels: int) -> Path:
        """Without the levels that the pattern spells out, and the words that name no machine."""
        fixed = {at for at, level in enumerate(self._pattern[:levels]) if level not in "+#"}
        free = (level for at, level in enumerate(path) if at not in fixed)
        return tuple(level for level in free if level and level.casefold() not in _NO_MACHINE)

    def stated(self, record: Record) -> Iterator[str]:
        """By its fields. One instrument has a tag too, but gives a single reading."""
        for field, value in record.others.items():
            key, name = letters(field), str(value)
            if value is not None and _WHOSE.fullmatch(key):
                yield name
            elif isinstance(value, str) and _PERHAPS_WHOSE.fullmatch(key):
                is_tag = len(record.readings) > 1 and _TAG.fullmatch(name)
                yield from [name] * bool(is_tag or self.named(name))

    def doubtful(self, record: Record, origin: Path, levels: Path) -> list[str]:
        """The payload's names with a digit, which may as well be a chip's or a gateway's."""
        plain = [str(v) for k, v in record.others.items() if letters(k).startswith(_PLAINLY_WHOSE)]
        return [name for name in numbered(origin) if name not in (*levels, *plain)]

    def guess(self, path: Path, doubtful: Collection[str], shared: Collection[str]) -> str | None:
        """For a machine that the base does not know. `shared` names are other streams' too."""
        names = [name for name in numbered(path)[::-1] if not (name in doubtful and name in shared)]
        if doubtful and not shared:
            names += filter(_TAG.fullmatch, self._pattern)
        return min(
            names,
            key=lambda n: (n in shared, n in doubtful and not _TAG.fullmatch(n)),
            default=None,
        )

    def is_part(self, path: Path, whole: Path) -> bool:
        """Whether a place is of another's machine: by its name, or as it lies within that one."""
        rest = path[len(common_start([path, whole])) :]
        if machine := self.machine(path):
            return machine == self.machine(whole)
        tags = [[*filter(_TAG.fullmatch, each)] for each in (path, whole)]
        is_beside = bool(tags[0]) and tags[0] == tags[1]
        return not numbered(rest) and (is_beside or path[: len(whole)] == whole)

    def machine(self, path: Path) -> str | None:
        return next(filter(None, map(self.named, reversed(path))), None)

    def is_others(self, path: Path) -> bool:
        return bool(self.only) and self.machine(path) not in (None, self.only)

    def _named(self, name: str) -> str | None:
        """Where the base knows P-1, P-7 is a machine too."""
        key = name_key(name)
        return self._known.get(key) or (name if _series(key) in self._series else None)


def numbered(path: Path) -> list[str]:
    return [name for name in path if re.search(r"\d", name)]


def _series(key: str) -> str:
    return re.sub(r"\d+", "#", key)
