"""Lines of CSV or JSON as rows of samples. A bad line is skipped, never fatal."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from casebase.cells.numbers import JOIN, NO_NUMBER, SWITCH_STATES, plain_numbers, to_number
from casebase.cells.text import cell_text, listed, quoted, tidy
from casebase.decoding import encoding_of
from casebase.errors import InputError
from casebase.tables.sniffing import NO_SEPARATOR, SPACES, find_separator, split_line
from cbr.features.series import sensor_key
from cbr.monitor.clock import COUNTS_KEPT, Clock, counter_in, skipped_by
from cbr.monitor.records import SensorNames
from cbr.monitor.rows import Rows
from cbr.monitor.sources.source import Warn

MOST_PREAMBLE_LINES = 300
OVERLOAD = 1e30  # loggers mark one with 9.9e37
_DIGITS = b"0123456789.eE+- "


@dataclass(frozen=True)
class Wanted:
    """The columns to read as numbers, and those to read as text."""

    sensors: list[str]
    labels: list[str]


@dataclass
class Place:
    """How far a stream has been read, and what its lines look like."""

    row: int = 0
    skipped: int = 0
    separator: str = ","
    titles: list[str] = field(default_factory=list)
    missed: int = 0  # lines skipped since the last good one
    counts: list[float] = field(default_factory=list)  # the last values of its counter


class Parser:
    """`choose` is asked once, with the titles, the first cells and whether they came as JSON."""

    def __init__(
        self,
        place: Place,
        known: Mapping[str, str],
        choose: Callable[[list[str], list[str], bool], Wanted],
        warn: Warn,
    ) -> None:
        self.place, self._known, self._choose, self._warn = place, known, choose, warn
        self._wanted: Wanted | None = None
        self._clock: Clock | None = None
        self._above: list[bytes] = []
        self._names = SensorNames(known.values())
        self._counter: int | None = None
        self._layout: list[str] = []  # the titles that the clock and the counter were found in
        self.unusable: str | None = None  # the last line, if it was skipped

    def rows(self, data: bytes) -> Iterator[Rows]:
        while data and not self._clock and not data.startswith(b"{"):  # the header and a first row
            line, _, data = data.partition(b"\n")
            yield from self._line_by_line(line)
        if plain := self._plain(data):
            yield plain
        else:
            yield from self._line_by_line(data)

    def finish(self) -> None:
        """The stream has ended. If it had lines but no row, `choose` says what is wrong."""
        if self.unusable and self._wanted is None and not self._above:
            raise InputError(
                f"The stream's lines, such as {self.unusable}, name none of the base's sensors"
                f" ({listed(list(self._known.values()))})."
            )
        if self._above and self._wanted is None:
            self._set_header(self._above[0])
            self._choose(self.place.titles, [""] * len(self.place.titles), False)

    def _plain(self, data: bytes) -> Rows | None:
        """The quick way, for nothing but numbers as programs write them."""
        place, wanted = self.place, self._wanted
        if (
            not wanted
            or wanted.labels
            or not self._clock
            or self._layout != place.titles
            or place.missed
        ):
            return None
        data, count = data.replace(b"\r\n", b"\n"), data.count(b"\n")
        frame = (place.separator * (len(place.titles) - 1) + "\n").encode()
        if data.translate(None, _DIGITS) != frame * count or not data.endswith(b"\n"):
            return None
        cells = data[:-1].decode().replace("\n", JOIN).replace(place.separator, JOIN)
        if (table := plain_numbers(cells)) is None or np.isnan(table).any():
            return None
        table = table.reshape(count, -1)
        columns = _columns(place.titles, wanted.sensors)
        values = table[:, columns]
        values[~(np.abs(values) < OVERLOAD) | (np.array(columns) < 0)] = np.nan
        rows = replace(Rows.of(values, place.row), times=self._clock.of_table(table))
        place.row += len(rows)
        return rows if self._counter is None else self._counted(rows, table[:, self._counter])

    def _counted(self, rows: Rows, counts: np.ndarray) -> Rows:
        skipped = skipped_by(counts, self.place.counts)
        last = [*self.place.counts, *counts[-COUNTS_KEPT:].tolist()][-COUNTS_KEPT:]
        self.place.counts = last if np.isfinite(last).all() else []
        return replace(rows, missed=np.maximum(rows.missed, skipped))

    def _line_by_line(self, data: bytes) -> Iterator[Rows]:
        place, found, counts = self.place, [], []
        for line in filter(bytes.strip, data.splitlines()):
            for titles, cells, is_json in self._records(line):
                place.row += 1
                if (row := self._row(titles, cells, is_json)) is None:
                    place.skipped, place.missed = place.skipped + 1, place.missed + 1
                    self.unusable = quoted(line.decode(errors="replace").strip())
                    if math.log10(place.skipped).is_integer():
                        self._warn(
                            f"Row {place.row} is malformed or holds no reading: {self.unusable}."
                            f" {place.skipped} skipped so far."
                        )
                else:
                    found.append((row[0], place.row, row[1], row[2], place.missed))
                    counts.append(row[3])
                    place.missed, self.unusable = 0, None
        if found:
            kinds = (float, int, float, str, float)
            rows = Rows(*map(np.array, zip(*found, strict=True), kinds))
            yield rows if self._counter is None else self._counted(rows, np.array(counts))

    def _records(self, line: bytes) -> Iterator[tuple[list[str], list[str], bool]]:
        text = line.decode("utf-8-sig", "replace")
        if text.lstrip().startswith(("{", "[{")):
            records = self._names.records(text)
            if len({each.path for each in records if each.readings}) > 1:
                raise InputError(
                    f"A line gives one sensor under several names: {quoted(text.strip())}."
                    " A file holds one machine; send several through a broker."
                )
            for record in records:
                fields = {
                    sensor_key(k): (k, v) for k, v in (record.others | record.readings).items()
                }
                is_usable = record.readings or not self._names
                titles = [title for title, _ in fields.values() if is_usable]
                yield titles, [cell_text(value) for _, value in fields.values() if is_usable], True
            if not records:
                yield [], [], True
        elif self._is_header(text):
            self._set_header(line)
        elif (self.place.titles or self._begins_data(line, text)) and not text.startswith("# "):
            yield self.place.titles, split_line(text, self.place.separator), False

    def _is_header(self, text: str) -> bool:
        """It comes again when a file is rotated, perhaps in another order."""
        cells = _cells(text)
        keys, titles = list(map(sensor_key, cells)), set(map(sensor_key, self.place.titles))
        if any(to_number(cell) is not None for cell in cells):
            return not titles and all(key in self._known for key in keys)
        familiar = sum(key in self._known or key in titles for key in keys if key)
        if not self.place.row and find_separator([text]):
            return familiar > 0
        # A logger's complaint may name a sensor too.
        return 2 * familiar > max(len(keys), len(titles) if self.place.row else 0)

    def _begins_data(self, line: bytes, text: str) -> bool:
        """For a header that names no known sensor: it is the line above the first numbers."""
        cells = _cells(text)
        numbers = sum(to_number(cell) is not None for cell in cells)
        if 2 * numbers < len(cells) or text.startswith("#") or (text[0].isalpha() and numbers == 1):
            self._above.append(line)
            if len(self._above) > MOST_PREAMBLE_LINES:
                self.finish()
                raise InputError("The stream holds no numbers. Send CSV with a header, as UTF-8.")
            return False
        if self._above:
            self._set_header(self._above[-1])
        if len(self.place.titles) != len(split_line(text, self.place.separator)):
            self.place.separator = find_separator([text]) or SPACES
            self.place.titles = [f"column {number}" for number in range(1, len(cells) + 1)]
        return True

    def _set_header(self, line: bytes) -> None:
        text = line.decode(encoding_of("The stream's header", line), "replace").lstrip("\ufeff#")
        is_one = sensor_key(text.strip('" ')) in self._known or not self._known or "[" in text
        self.place.separator = find_separator([text]) or (NO_SEPARATOR if is_one else SPACES)
        self.place.titles = [tidy(title) for title in split_line(text, self.place.separator)]
        self._clock = None

    def _row(
        self, titles: list[str], cells: list[str], is_json: bool
    ) -> tuple[list[float], float, list[str], float] | None:
        if not cells or len(cells) < len(titles) - (not titles[-1]) or any(cells[len(titles) :]):
            return None
        cells = [*cells, ""]  # what a column that the line lacks reads as
        wanted = self._wanted = self._wanted or self._choose(titles, cells, is_json)
        columns = _columns(titles, wanted.sensors)
        values = [_number(cells[at]) for at in columns]
        labels = [cells[at][:200] for at in _columns(titles, wanted.labels)]
        is_blank = NO_NUMBER.issuperset(cells[at] for at in columns) and max(columns) >= 0
        if all(map(math.isnan, values)) and not is_blank:
            return None
        if not self._clock or titles != self._layout:
            taken, self._layout = wanted.sensors + wanted.labels, titles
            self._clock, self._counter = Clock.find(titles, cells, taken), counter_in(titles, taken)
        count = math.nan if self._counter is None else _number(cells[self._counter])
        return values, self._clock.of_cells(cells), labels, count


def _cells(text: str) -> list[str]:
    return split_line(text, find_separator([text]) or SPACES)


def _columns(titles: list[str], names: list[str]) -> list[int]:
    at = {sensor_key(title): column for column, title in enumerate(titles)}
    return [at.get(sensor_key(name), -1) for name in names]


def _number(cell: str) -> float:
    try:
        value: float | None = float(cell)
    except ValueError:
        value = SWITCH_STATES.get(cell.lower(), to_number(cell))
    return value if value is not None and abs(value) < OVERLOAD else math.nan
