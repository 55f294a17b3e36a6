"""`cbr trend`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.options import option
from cbr.cli.output import emit_each, note, say, say_table, warn

if TYPE_CHECKING:
    from cbr.engine.trend import Trend


@app.command()
def trend(
    base_path: opt.BasePath,
    machine: Annotated[str, option("NAME", "The physical unit.")],
    point: Annotated[str | None, option("NAME", "Only this point.")] = None,
    plot: Annotated[
        Path | None, option("FILE", "png, svg or pdf; trend-MACHINE.png unless --json.")
    ] = None,
    json: opt.Json = False,
) -> None:
    """Plot a machine's levels and defect lines over time, with its repairs marked."""
    from cbr.engine.trend import trend_of

    with opt.open_base(base_path) as base:
        found = trend_of(base, machine, point)
    warn(found.warnings)
    if plot or not json:
        from cbr.plots.figures import save_figure
        from cbr.plots.trend import trend_figure

        plot = plot or Path("trend-" + re.sub(r"[^\w-]+", "-", found.machine.name)[:60] + ".png")
        save_figure(trend_figure(found), plot)
    if json:
        events = [{"kind": "reading", **vars(reading)} for reading in found.readings]
        events += [{"kind": "repair", **vars(repair)} for repair in found.repairs]
        emit_each(sorted(events, key=lambda each: each["date"]))
    else:
        _say_trend(found)
    if plot:
        note(f"Drew {plot}.")


def _say_trend(found: "Trend") -> None:
    lines = sorted({line for reading in found.readings for line in reading.fault_lines})
    rows = [
        [
            each.date[:10],
            each.point,
            each.rpm and f"{each.rpm:.0f}",
            each.velocity_rms and f"{each.velocity_rms:.3g}",
            None if each.zone == "ok" else each.zone,
            f"{each.rms:.3g} {each.unit or ''}",
            *(f"{each.fault_lines[n]:.0f}" if n in each.fault_lines else None for n in lines),
            f"{each.diagnosis} (case {each.case_id})"
            if each.case_id
            else f"open ({each.query_id})",
        ]
        for each in found.readings
    ]
    header = ["Date", "Point", "rpm", "mm/s", "Over", "RMS", *(f"{n} dB" for n in lines), "Found"]
    say_table(header, rows)
    if found.repairs:
        say("\nRepairs:")
        repairs = [[each.date[:10], each.repair, each.outcome] for each in found.repairs]
        say_table(["", "", ""], repairs, indent=2)
