"""Features of evidence as a particular base sees it: with its machines and channel order."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from casebase.errors import InputError
from casebase.model import Case, Evidence
from casebase.store.connection import Store
from casebase.store.features import Packed, channel_names_seen, pack
from cbr.features.channels import ChannelOrder
from cbr.features.extract import Query, extract
from cbr.parallel import in_parallel
from cbr.plant.register import Register

Row = tuple[int, Case]  # a table's line number, and its case
Job = tuple[Row, str, Evidence, list[int]]


class Extractor:
    def __init__(self, store: Store) -> None:
        self.register = Register.load(store)
        self._order = ChannelOrder(channel_names_seen(store))

    def query(self, evidence: Evidence) -> Query:
        return extract(self.register.complete(evidence), self._positions(evidence))

    def queries(self, rows: Iterable[Row], place: str) -> Iterator[tuple[int, Case, Query]]:
        """For many rows. An error begins with `place` and the row's number."""
        for has_files, run in groupby(rows, _has_files):
            jobs = (
                (
                    row,
                    place,
                    self.register.complete(row[1].evidence),
                    self._positions(row[1].evidence),
                )
                for row in run
            )
            yield from in_parallel(_extract_row, jobs) if has_files else map(_extract_row, jobs)

    def _positions(self, evidence: Evidence) -> list[int]:
        return self._order.positions(evidence.recording.channel_names) if evidence.recording else []


def packed(query: Query) -> list[Packed]:
    return [pack(kind, features) for kind, features in query.features.items()]


def _has_files(row: Row) -> bool:
    return bool(row[1].evidence.recording or row[1].evidence.series)


def _extract_row(job: Job) -> tuple[int, Case, Query]:
    (line, case), place, evidence, positions = job
    try:
        return line, case, extract(evidence, positions)
    except InputError as error:
        raise InputError(f"{place} {line}: {error}") from None
