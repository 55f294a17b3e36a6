"""A folder of route readings, whose paths say the machine, the point and the day."""

import re
from collections.abc import Iterable
from datetime import date
from pathlib import Path

from casebase.errors import InputError
from cbr.plant.register import Register

SUFFIXES = (
    *("wav", "flac", "ogg", "mp3", "csv", "tsv", "txt"),
    *("mat", "npy", "npz", "tdms", "lvm", "uff", "unv"),
)
_DAY = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)")


def recordings_in(folder: Path) -> list[Path]:
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix[1:].lower() in SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    if not files:
        raise InputError(f"{folder} holds no recordings ({', '.join(SUFFIXES)}). Check the path.")
    return files


def fields_in_path(
    file: Path, folder: Path, register: Register, machine: str = ""
) -> dict[str, str]:
    """What the path names, counting from the folder's own name. `machine` is known beforehand."""
    path = "/".join([folder.resolve().name, *file.relative_to(folder).with_suffix("").parts])
    fields = {}
    for day in _DAY.finditer(path):
        try:
            fields["date"] = date(int(day[1]), int(day[3]), int(day[4])).isoformat()
        except ValueError:  # some other number
            continue
        path = path.replace(day[0], "/")
    names, rest = _names_in(path, [machine] if machine else register.machines)
    if len(names) > 1:
        raise InputError(f"{file} names {' and '.join(names)}. Rename it, or use a table.")
    if found := register.find(machine or next(iter(names), None)):
        fields["machine"] = found.name
        points, _ = _names_in(rest, found.points)
        if len(points) == 1:
            fields["point"] = points[0]
    return fields


def _names_in(path: str, names: Iterable[str]) -> tuple[list[str], str]:
    """The names that stand whole in a path, and the rest of it: P-10 is not in P-101."""
    found = []
    for name in sorted(names, key=len, reverse=True):
        if pieces := re.findall(r"[^\W\d_]+|\d+", name):
            pattern = rf"(?<![^\W_]){'[-_ .]?'.join(pieces)}(?![^\W_])"
            path, count = re.subn(pattern, "/", path, flags=re.IGNORECASE)
            found += [name] * bool(count)
    return found, path
