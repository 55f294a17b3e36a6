"""Results go to standard output, progress and warnings to standard error."""

import re
import sys
import time
from collections.abc import Iterable, Sequence

import orjson

from casebase.counting import counted
from cbr.progress import Item

QUIET_SECONDS = 5
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """Users' text must not drive the terminal, nor fail on a console that lacks a character."""
    encoding = sys.stdout.encoding or "utf-8"
    return _CONTROL.sub("?", str(text)).encode(encoding, "replace").decode(encoding)


def say(text: object = "") -> None:
    print(printable(text))


def note(text: object) -> None:
    print(printable(text), file=sys.stderr)


def warn(warnings: Iterable[str], most: int = 20) -> None:
    warnings = list(warnings)
    for warning in warnings[:most]:
        note(f"Warning: {warning}")
    if len(warnings) > most:
        note(f"… and {counted(len(warnings) - most, 'more warning')}.")


def emit(result: object) -> None:
    """One line of JSON, in UTF-8 whatever the console uses."""
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS
    sys.stdout.buffer.write(orjson.dumps(result, option=options))
    sys.stdout.buffer.flush()


def emit_each(results: Iterable[object]) -> None:
    for result in results:
        emit(result)


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]], indent: int = 0) -> None:
    """Columns that are empty throughout are left out."""
    from rich.cells import cell_len

    cells = [[_one_line(cell) for cell in row] for row in rows]
    used = [at for at in range(len(header)) if any(row[at] for row in cells)]
    lines = [list(header), *cells] if any(header) else cells
    widths = {at: max(cell_len(line[at]) for line in lines) for at in used}
    for line in lines:
        padded = (line[at] + " " * (widths[at] - cell_len(line[at])) for at in used)
        say((" " * indent + "  ".join(padded)).rstrip())


def show_progress(items: Iterable[Item], label: str, total: int | None) -> Iterable[Item]:
    """A bar on a terminal; elsewhere, a line now and then."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        yield from track(items, label, total, console=Console(stderr=True), transient=True)
        return
    last = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last > QUIET_SECONDS:
            last = time.monotonic()
            note(f"{label}: {done:,}" + (f" of {total:,}" if total else ""))
        yield item


def _one_line(cell: object) -> str:
    return "" if cell is None else " ".join(str(cell).split())
