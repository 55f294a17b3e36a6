"""What the path of a route's file says: the machine, the point, the direction and the day."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from functools import lru_cache
from pathlib import Path, PurePath

from casebase.errors import InputError
from casebase.model import DIRECTIONS
from cbr.plant.register import Register

_GAP = "-_ ./"
_START, _END, _BREAK = r"(?<![^\W_])", r"(?![^\W_])", r"[-_ ./]"
_DAY = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)")
_TIME = r"(?:[T_ -](?:[01]\d|2[0-3])[-_.h]?[0-5]\d(?:[-_.]?[0-5]\d)?(?!\d))?"
# GE in capitals is a maker, or a gearbox.
_ENVELOPE = re.compile(rf"{_START}((?i:env|envelope)|gE){_END}")
_CONTENT = re.compile(rf"(?i){_START}(spectr(um|a)|spec|fft|wave(form)?s?|twf|vel|acc){_END}")
_LETTER = re.compile(rf"(?i){_START}(h(?:or|orizontal)?|v(?:ert|ertical)?|a(?:x|xial)?){_END}")
_USUAL_POINT = r"(?:(?:motor|pump|fan)[-_ ]?|[MPFG])?(?:N?DE|[IO]B)"
_JOINED = re.compile(rf"(?i)({_START}(?:{_USUAL_POINT}|\d\d?))([HVA]){_BREAK}*$")
_TAG = r"[^\W\d_]+[-_ .]?\d+(?:[-.]\d{2,})*(?:[-_ ]?[^\W\d_])?"  # P-101, Fan 2, P-101 A
# A machine that is not registered, and its point: by its tag, or before a point's usual name.
_LAYOUTS = (
    re.compile(rf"(?:.*/)?(?P<machine>(?:\d+-)?{_TAG}){_BREAK}+(?P<point>(?:\D+\d?\D*|\d\d?))"),
    re.compile(rf"(?i)(?:.*/)?(?P<machine>(?!motor[/_])[^/]+?)[/_]+(?P<point>{_USUAL_POINT})"),
)


def is_envelope(file: PurePath, folder: PurePath) -> bool:
    return bool(_ENVELOPE.search(file.relative_to(folder).as_posix()))


def fields_in_path(
    file: PurePath, folder: PurePath, register: Register, machine: str = ""
) -> dict[str, str]:
    """What the path names, counting from the folder's own name. `machine` is known beforehand."""
    own = (folder.resolve() if isinstance(folder, Path) else folder).name
    day, path = _day_in("/".join([own, *file.relative_to(folder).with_suffix("").parts]))
    former = register.names
    names, marked = _names_in(path, [machine] if machine else [*register.machines, *former.former])
    if len(set(map(former.machine, names))) > 1:
        raise InputError(f"{file} names {' and '.join(names)}. Rename it, or use a table.")
    name = machine or next(iter(names), "")
    # Without its name in the path, all below the folder is about the machine.
    before, _, after = marked.rpartition("\0") if names else marked.partition("/")
    if not machine and (not name or _is_sister(after)):
        # The folder's own name is more often the round's than a machine's.
        inside = path.partition("/")[2]
        return day | (_by_layout(inside, _LAYOUTS) or _by_layout(path, _LAYOUTS[:1]))
    known = register.find(name)
    # A former name stays for now: it says whose former points these are.
    fields = {"machine": known.name if known and former.machine(name) == name else name}
    of_machine = [*(known.points if known else ()), *former.points_of(name)]
    points, rest = _names_in(f"{before}\1{after}", of_machine, "[HVA]?")
    direction, rest = _direction_in(rest.partition("\1")[2])
    if not direction and (folders := set(before.lower().split("/")) & set(DIRECTIONS)):
        direction = {"direction": min(folders)}
    if len(points) == 1:
        fields["point"] = points[0]
    elif not points and (point := _point_in(rest if names else rest.rpartition("/")[2], direction)):
        fields["point"] = point
    return day | fields | direction


def _day_in(path: str) -> tuple[dict[str, str], str]:
    """The last date in a path, and the path without its dates."""
    found = {}
    for day in _DAY.finditer(path):
        try:
            found["date"] = date(int(day[1]), int(day[3]), int(day[4])).isoformat()
        except ValueError:  # some other number
            continue
        path = re.sub(re.escape(day[0]) + _TIME, "_", path)
    return found, path


def _names_in(path: str, names: Iterable[str], ending: str = "") -> tuple[list[str], str]:
    """The names that stand whole in a path (P-10 is not in P-101), and it with NUL for them."""
    found = []
    for name, pattern in _patterns(tuple(names), ending):
        path, count = pattern.subn("\0", path)
        found += [name] * bool(count)
    return found, path


@lru_cache(maxsize=64)
def _patterns(names: tuple[str, ...], ending: str) -> list[tuple[str, re.Pattern[str]]]:
    return [
        (name, re.compile(rf"(?i){_START}{'[-_ .]?'.join(pieces)}(?={ending}{_END})"))
        for name in sorted(names, key=len, reverse=True)
        if (pieces := re.findall(r"[^\W\d_]+|\d+", name))
    ]


def _is_sister(after: str) -> bool:
    """Whether a letter makes a registered name that of another machine, as in P-101 B_DE_H."""
    letter, rest = after[:2], after[2:]
    if _by_layout(f"P1{after}", _LAYOUTS).get("machine") != f"P1{letter}":
        return False
    return not _LETTER.search(letter) or bool(_direction_in(rest)[0])


def _direction_in(path: str) -> tuple[dict[str, str], str]:
    """The last direction that a path names, and the rest without the words for kinds of file."""
    path = _JOINED.sub(r"\1_\2", _without_kind(path))
    if not (found := list(_LETTER.finditer(path))):
        return {}, path.strip(_GAP)
    last = found[-1]
    direction = next(each for each in DIRECTIONS if each[0] == last[0][0].lower())
    # What follows it in the same name counts takes or channels.
    further = path[last.end() :]
    further = further if re.search(r"[^\W\d_]", further) else ""
    return {"direction": direction}, (path[: last.start()] + further).strip(_GAP)


def _point_in(text: str, direction: dict[str, str]) -> str | None:
    """Other words than a point's may follow a machine's name, but seldom before a direction."""
    point = " ".join(re.split("[/_]+", text.strip(_GAP)))
    return point if direction or re.fullmatch(f"(?i){_USUAL_POINT}", point) else None


def _by_layout(path: str, layouts: Sequence[re.Pattern[str]]) -> dict[str, str]:
    """A path that ends in a point has no direction: the A of P-101 A_DE is the machine's."""
    for direction, rest in (({}, _without_kind(path).strip(_GAP)), _direction_in(path)):
        for found in filter(None, (layout.fullmatch(rest) for layout in layouts)):
            if point := _point_in(found["point"], direction):
                return {"machine": found["machine"].strip(_GAP), "point": point} | direction
    return {}


def _without_kind(path: str) -> str:
    return _CONTENT.sub("", _ENVELOPE.sub("", path))
