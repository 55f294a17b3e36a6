"""The original files of a case or query, each with a number by which to ask for it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from casebase.counting import counted
from casebase.errors import InputError, NotFoundError
from casebase.model import RECORDING, SERIES, SIGNALS, Evidence, Observation


@dataclass(frozen=True)
class EvidenceFile:
    """`number` counts from 1 among the files of its kind."""

    kind: str
    number: int
    name: str
    point: str | None
    direction: str | None


def files_of(evidence: Evidence) -> list[EvidenceFile]:
    return [file for file, _ in _numbered(evidence)]


def problems_with_files(evidence: Evidence) -> list[str]:
    """Why files that an earlier release took are not read as they stand."""
    from casebase.read import read_recording, read_series, read_spectrum

    readers: dict[str, Callable[[Any], object]] = {RECORDING: read_recording, SERIES: read_series}
    problems = []
    for seen in evidence.observations:
        try:
            if seen.kind in (*SIGNALS, SERIES):
                readers.get(seen.kind, read_spectrum)(seen.content)
        except InputError as error:
            problems.append(str(error))
    return problems


def observation_of(evidence: Evidence, kind: str, number: int = 1) -> Observation:
    """The one that holds this file."""
    alike = {file.number: seen for file, seen in _numbered(evidence) if file.kind == kind}
    if number not in alike:
        words = kind.replace("_", " ")
        held = f" {number}, only {counted(len(alike), 'such file')}" if alike else ""
        raise NotFoundError(f"There is no {words}{held}.")
    return alike[number]


def _numbered(evidence: Evidence) -> Iterator[tuple[EvidenceFile, Observation]]:
    counts: Counter[str] = Counter()
    for seen in evidence.observations:
        if file := seen.attachment:
            counts[seen.kind] += 1
            place = seen.point or evidence.point, seen.direction
            yield EvidenceFile(seen.kind, counts[seen.kind], file.name, *place), seen
