"""`cbr plant`."""

from typing import Annotated

from cbr import wording
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.options import option
from cbr.cli.output import emit_each, say, say_table
from cbr.engine.plant_status import MachineStatus

COLUMNS = (
    "Condition",
    "Machine",
    "mm/s",
    "Trend",
    "Life left",
    "Last reading",
    "Open work",
    "Findings",
)


@app.command()
def plant(
    base_path: opt.BasePath,
    search: Annotated[str, option("WORDS", "In a machine's name, type or findings.")] = "",
    condition: Annotated[
        list[str] | None, option("NAME", "Only machines in this, such as alarm; repeatable.")
    ] = None,
    json: opt.Json = False,
) -> None:
    """List every machine's present condition, worst first."""
    from cbr.engine.plant import plant_of

    with opt.open_base(base_path) as base:
        found = plant_of(base, search, condition or ())
    if json:
        emit_each(each.to_dict() for each in found.machines)
        return
    counts = ", ".join(f"{count} {name}" for name, count in found.counts.items() if count)
    say(f"Machines: {counts or 'none'}.")
    if found.machines:
        say()
        say_table(COLUMNS, map(_row, found.machines))


def _row(status: MachineStatus) -> list[object]:
    level = f"{status.levels[0].velocity_rms:.1f}" if status.levels else None
    read = f"{status.last_reading} (stale)" if status.is_stale else status.last_reading
    work = " ".join(each.id for each in status.open_work)
    left = status.life and wording.life_left(status.life)
    said = "; ".join([*map(str, status.findings), *status.notes])
    return [status.condition, status.machine, level, status.trend, left, read, work, said]
