"""`cbr trend`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cbr import wording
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
    direction: Annotated[str | None, option("H|V|A", "Only this direction.")] = None,
    plot: Annotated[
        Path | None, option("FILE", "png, svg or pdf; trend-MACHINE.png unless --json.")
    ] = None,
    waterfall: Annotated[
        Path | None, option("FILE", "Also draw the spectra over time, at the loudest place.")
    ] = None,
    json: opt.Json = False,
) -> None:
    """Plot a machine's levels and defect lines over time, with its repairs marked."""
    from cbr.engine.trend import trend_of

    with opt.open_base(base_path) as base:
        found = trend_of(base, machine, point, direction)
        warn(found.warnings)
        if not (plot or json):
            plot = Path("trend-" + re.sub(r"[^\w-]+", "-", found.machine.name)[:60] + ".png")
        if plot or waterfall:
            from cbr.plots.figures import check_picture, save_figure
            from cbr.plots.trend import trend_figure
            from cbr.plots.waterfall import waterfall_figure

            opt.check_targets(base_path, *((p, check_picture(p)) for p in (plot, waterfall) if p))
            if waterfall:
                save_figure(waterfall_figure(base, machine, point, direction), waterfall)
            if plot:
                save_figure(trend_figure(found), plot)
    if json:
        events = [{"kind": "reading", **vars(reading)} for reading in found.readings]
        events += [{"kind": "repair", **vars(repair)} for repair in found.repairs]
        emit_each(sorted(events, key=lambda each: each["date"]))
    else:
        _say_trend(found)
    for path in filter(None, [plot, waterfall]):
        note(f"Drew {path}.")


def _say_trend(found: "Trend") -> None:
    """Each place's readings stand together, so that a column reads as a trend."""
    from cbr.engine.trend import order_of

    readings = sorted(found.readings, key=lambda each: order_of(found.machine, each))
    tones = list(dict.fromkeys((tone, each.tone_unit) for each in readings for tone in each.tones))
    lines = sorted({line for each in readings for line in each.fault_lines})
    rows = [
        [
            each.date[:10],
            each.name,
            each.rpm and f"{each.rpm:.0f}",
            each.velocity_rms and f"{each.velocity_rms:.3g}",
            each.iso_zone,
            None if each.zone == "ok" else each.zone,
            each.rms and f"{each.rms:.3g} {each.unit or ''}",
            *(_cell(each.tones, n, ".3g") if each.tone_unit == u else None for n, u in tones),
            *(_cell(each.fault_lines, name, ".0f") for name in lines),
            f"{each.diagnosis} (case {each.case_id})"
            if each.case_id
            else each.query_id and f"open ({each.query_id})",
        ]
        for each in readings
    ]
    header = ["Date", "Point", "rpm", "mm/s", "Zone", "Over", "RMS"]
    header += [f"{name} {unit or ''}".strip() for name, unit in tones]
    say_table([*header, *(f"{name} dB" for name in lines), "Found"], rows)
    if found.repairs:
        say("\nRepairs:")
        repairs = [[each.date[:10], each.repair, each.outcome] for each in found.repairs]
        say_table(["", "", ""], repairs, indent=2)
    if found.life:
        say("\n" + "\n".join(wording.life_sentences(found.life)))


def _cell(levels: dict[str, float], name: str, style: str) -> str | None:
    return format(levels[name], style) if name in levels else None
