"""`cbr life`."""

from pathlib import Path
from typing import Annotated

from cbr import wording
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.options import option
from cbr.cli.output import emit_each, note, say, say_table
from cbr.engine.remaining_life import remaining_lives
from cbr.remaining import RemainingLife


@app.command()
def life(
    base_path: opt.BasePath,
    machine: Annotated[str | None, option("NAME", "Only this one, with its past lives.")] = None,
    until: Annotated[
        str | None, option("DATE|TIME", "Give the chance of lasting until then, or so much longer.")
    ] = None,
    plot: Annotated[
        Path | None, option("FILE", "Draw the soonest over their past lives (png, svg, pdf).")
    ] = None,
    json: opt.Json = False,
) -> None:
    """Say how long each running machine has left, soonest first."""
    with opt.open_base(base_path) as base:
        found = remaining_lives(base, machine, until)
        if plot:
            from cbr.plots.figures import check_picture, save_figure
            from cbr.plots.life import life_figure

            check_picture(plot)
            save_figure(life_figure(base, found), plot)
            note(f"Drew {plot}.")
    if json:
        emit_each(each.to_dict() for each in found)
    elif not found:
        note(
            "No running machine has readings with a date or an age. "
            "`cbr import --readings` adds some."
        )
    elif len(found) == 1:
        _say_one(found[0], until)
    else:
        header = ["Machine", "Left (80% range)", "Due", "Chance", "Rests on"]
        say_table(header, map(_row, found))
        note("Times count from each machine's last reading. --machine shows its past lives.")


def _row(life: RemainingLife) -> list[object]:
    likest = ", ".join(dict.fromkeys(each.machine for each in life.histories[:3]))
    why = f"lives such as {likest}" if likest else "only its own trend" if life.basis else life.note
    return [
        life.machine,
        wording.life_left(life),
        wording.due(life),
        wording.chance(life),
        why,
    ]


def _say_one(life: RemainingLife, until: str | None) -> None:
    say(life.machine)
    for line in wording.life_sentences(life):
        say(line)
    if until and life.chance is not None:
        say(wording.chance_sentence(life, until))
    if life.histories:
        say()
        header = [
            "Past life",
            "Share",
            "Lasted",
            "Ran on from here",
            "Ended",
            "End",
            "Repair",
            "Case",
        ]
        rows = (
            [
                *(each.machine, f"{each.share:.0%}", wording.lasting(each.lasted)),
                *(wording.ran_on(each), each.date and each.date[:10], wording.ended(each)),
                *(each.repair, each.case_id),
            ]
            for each in life.histories
        )
        say_table(header, rows)
