"""`cbr demo`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cbr import wording
from cbr.cli import options as opt
from cbr.cli.answer_text import say_answer
from cbr.cli.app import app
from cbr.cli.output import emit, note, say, show_progress, warn
from cbr.engine.answering import QueryOptions

if TYPE_CHECKING:
    from cbr.simulate.demo import Samples

UNIT = "m/s2"  # a WAV file cannot say


@app.command()
def demo(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="Where to put the base and the sample files.")
    ] = Path("cbr-demo"),
    json: opt.Json = False,
) -> None:
    """Build a small simulated plant's case base, and diagnose a new recording against it."""
    from cbr.engine.demo import BASE, set_up_demo
    from cbr.engine.readings import keep_once
    from cbr.simulate.demo import RECORDING, demo_samples

    tell = note if json else say
    tell("Everything in this demo is simulated: the plant, its signals and its repair history.")
    samples = demo_samples()
    is_new = set_up_demo(folder, samples.files, show_progress)
    with opt.open_base(folder / BASE) as base:
        library = base.library()
        machines = len(set(filter(None, library["machine"].tolist())))
        verb = "Built" if is_new else "Found"
        tell(f"{verb} {folder / BASE}: {len(library)} solved cases from {machines} machines.")
        fields = {"recording": folder / RECORDING, **_recording_fields(samples)}
        query = base.query(base.evidence(fields))
        [answer] = keep_once(base, [(query, base.answer(query, QueryOptions(), keep=False))])
    warn(answer.warnings if json else wording.other_warnings(answer))
    if json:
        emit(answer.to_dict())
        return
    say(f"\nA new recording of {query.evidence.machine} has come in: {folder / RECORDING}\n")
    say_answer(answer)
    say("\nTry next:")
    for purpose, command in _next_commands(folder, samples, answer.query_id).items():
        say(f"  # {purpose}\n  cbr {command}")


def _recording_fields(samples: "Samples") -> dict[str, object]:
    """The register knows the rest."""
    new = samples.recording
    return {"machine": new.machine, "rpm": new.rpm, "unit": UNIT, "date": new.date}


def _next_commands(folder: Path, samples: "Samples", query_id: str | None) -> dict[str, str]:
    from cbr.engine.demo import BASE
    from cbr.simulate.demo import CYCLE, OIL, RECORDING, ROUTE

    def path(name: str) -> str:
        text = (folder / name).as_posix()
        return shlex.quote(f"./{text}" if text.startswith("-") else text)

    base, machine = path(BASE), samples.recording.machine
    facts = " ".join(
        f"--set {k}={v}" for k, v in _recording_fields(samples).items() if k != "machine"
    )
    return {
        "Draw the recording beside its closest case": f"diagnose {base} --recording"
        f" {path(RECORDING)} --machine {machine} {facts} --plot {path('match.png')}",
        "Record what was found, so that it counts next time": f"confirm {base} {query_id}"
        ' --diagnosis "outer race" --repair "Replace drive-end bearing" --outcome fixed',
        "Ask with fault codes": f'diagnose {base} --codes "{" ".join(samples.codes.codes)}"',
        "Ask in your own words": f'diagnose {base} --text "{samples.text.text}"',
        "Ask with a press cycle": f"diagnose {base} --series {path(CYCLE)}",
        "Ask with an oil sample": f"diagnose {base} --table {path(OIL)}",
        "Diagnose a month's round, and write its report": f"route {base} {path(ROUTE)}"
        f" --set unit={UNIT} --report {path('month.html')}",
        "Plot a machine's history": f"trend {base} --machine {machine} --plot {path('trend.png')}",
        "Ask how long the simulated conveyors can run": f"life {base} --plot {path('life.png')}",
        "Work in the browser": f"serve {base}",
    }
