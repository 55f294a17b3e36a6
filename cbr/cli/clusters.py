"""`cbr clusters`."""

from typing import Annotated

import typer

from casebase.errors import InputError
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.output import emit_each, say, say_table


@app.command()
def clusters(
    base_path: opt.BasePath,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="How many to list.")] = 20,
    leave_one_out: Annotated[
        bool,
        typer.Option(
            "--leave-one-out", help="Instead, score each case with weights made without it."
        ),
    ] = False,
    json: opt.Json = False,
) -> None:
    """List the clusters of fault codes that best single out a diagnosis, as icarus weighs them."""
    from cbr.retrieve.methods.icarus import CodeMatcher, Icarus

    with opt.open_base(base_path) as base:
        method = base.method(Icarus.name)
        assert isinstance(method, Icarus)
        matcher = CodeMatcher(method, base.library())
    if not matcher.cases:
        raise InputError(f"No case in {base_path} has fault codes. Import some first.")
    if json:
        emit_each([matcher.leave_one_out()] if leave_one_out else matcher.heaviest(limit))
    elif leave_one_out:
        score = matcher.leave_one_out()
        say(f"Each of {score.cases:,} cases left out in turn. Its diagnosis was")
        say(f"  that of the nearest case:       {score.nearest_case:.1%}")
        say(f"  among the three nearest cases:  {score.three_nearest_cases:.1%}")
        say(f"  among the three best diagnoses: {score.three_best_diagnoses:.1%}")
    elif found := matcher.heaviest(limit):
        rows = [[" + ".join(c.codes), f"{c.weight:.2f}", c.cases, c.diagnosis] for c in found]
        say_table(["Codes", "Weight", "Cases", "Mostly"], rows)
    else:
        say("No cluster of codes singles out a diagnosis yet.")
