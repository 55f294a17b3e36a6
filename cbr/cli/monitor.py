"""`cbr monitor`."""

import math
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from casebase.errors import InputError
from cbr.cli import options as opt
from cbr.cli.app import app
from cbr.cli.options import option
from cbr.cli.output import emit, note, say
from cbr.engine.base import Base

if TYPE_CHECKING:
    from cbr.monitor.options import FaultModel

REPEAT_WARNINGS_AFTER = 600  # seconds
WARNINGS_REMEMBERED = 5000


@app.command()
def monitor(
    base_path: opt.BasePath,
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="- for CSV on standard input, a growing file, a folder, or mqtt://HOST/TOPIC.",
        ),
    ],
    machine: opt.Machine = None,
    assignments: opt.Fields = None,
    healthy: Annotated[
        list[str] | None, option("DIAGNOSIS", "A diagnosis that means healthy; repeatable.")
    ] = None,
    window: Annotated[int | None, option("ROWS", "Slide a window of this length.")] = None,
    hop: Annotated[int | None, option("ROWS", "Rows from one window to the next.")] = None,
    cycle: Annotated[str | None, option("COLUMN", "The column that marks whole cycles.")] = None,
    detector: Annotated[
        str, option("cases|model", "The case-based engine, or the model of `cbr models`.")
    ] = "cases",
    threshold: Annotated[
        float | None, option("P", "The model alerts above this fault probability; 0.5 if not set.")
    ] = None,
    silence: Annotated[
        float | None, option("SECONDS", "Alert when nothing has come for this long.")
    ] = None,
    replay: Annotated[
        bool, typer.Option("--replay", help="Read a recorded file from start to end, then stop.")
    ] = False,
    speed: Annotated[float | None, option("N", "Replay at N times real time.")] = None,
    once: Annotated[
        bool, typer.Option("--once", help="Read what is new in a file or folder, then stop.")
    ] = False,
    name: Annotated[str | None, option("NAME", "What to call this stream.", "--name")] = None,
    command: Annotated[
        list[str] | None, option("PROGRAM", "Run this with each alert on its standard input.")
    ] = None,
    webhook: Annotated[list[str] | None, option("URL", "POST each alert here as JSON.")] = None,
    publish: Annotated[
        list[str] | None, option("mqtt://HOST/TOPIC", "Publish each alert here as JSON.")
    ] = None,
    keep_mb: Annotated[float, option("MB", "The most raw samples to keep in the base.")] = 50,
    json: opt.Json = False,
) -> None:
    """Watch running machines: alert when something is wrong, and name the fault it is like."""
    from cbr.monitor.feed import open_feed
    from cbr.monitor.options import Watching
    from cbr.monitor.receivers import Command, Publisher, Receiver, Webhook
    from cbr.monitor.sources.mqtt import Topic
    from cbr.monitor.stream import Audience
    from cbr.monitor.watch import watch

    if detector not in ("cases", "model"):
        raise InputError(f"--detector is cases or model, not {detector}.")
    if threshold is not None and detector != "model":
        raise InputError("--threshold is the model's. Give --detector model too.")
    receivers: list[Receiver] = [
        *map(Command.parse, command or ()),
        *map(Webhook, webhook or ()),
        *(Publisher(Topic.parse(address)) for address in publish or ()),
    ]
    with opt.open_base(base_path) as base, _stopping() as stop:
        watching = Watching(
            opt.given_fields(assignments, machine=machine),
            tuple(healthy or ()),
            window,
            hop,
            cycle,
            partial(_chosen_model, base) if detector == "model" else None,
            0.5 if threshold is None else threshold,
            silence,
            math.inf if speed is None else speed,
            keep_mb,
        )
        if watching.model:
            watching.model()
        warn = _without_repeats()
        feed = open_feed(base, source, watching, warn, name, replay or speed is not None, once)
        if not (feed.ends or once):
            note(f"Following {feed.name}. Stop with Ctrl+C.")
        show = emit if json else partial(_say_alert, str(base_path), feed.name)
        watch(base, feed, watching, Audience(show, warn, note, receivers, stop=stop))


def _chosen_model(base: Base) -> "FaultModel":
    from cbr.models.opinion import chosen_model

    if (model := chosen_model(base)) is None:
        raise InputError(
            f"No model is chosen for {base.path}. Choose one with `cbr models use`, such as the"
            " best of `cbr models rank`."
        )
    return model


@contextmanager
def _stopping() -> Iterator[threading.Event]:
    """The first signal lets the monitor save its place; a second one ends it at once."""
    stop = threading.Event()

    def ask_to_stop(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=stop.set).start()  # this thread may hold the event's lock

    before = {each: signal.signal(each, ask_to_stop) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _without_repeats() -> Callable[[str], None]:
    given: dict[str, float] = {}

    def warn(warning: str) -> None:
        if time.monotonic() - given.get(warning, -math.inf) > REPEAT_WARNINGS_AFTER:
            if len(given) > WARNINGS_REMEMBERED:
                given.clear()
            given[warning] = time.monotonic()
            note(f"Warning: {warning}")

    return warn


def _say_alert(base_path: str, source: str, line: dict[str, Any]) -> None:
    clock = time.strftime("%Y-%m-%d %H:%M:%S")
    whose = line["machine"] or line["stream"].removeprefix(source).strip()
    event = f"Alert {line['episode']}{whose and f' on {whose}'} {line['event']}"
    say(f"{clock}  {event} at row {line['row']}: {line['headline']}")
    if line["event"] != "closed" and line["query_id"]:
        details = {
            "Departed": ", ".join(line["sensors"]),
            "Like cases": ", ".join(map(str, line["cases"])),
            "Repair": line["repair"],
        }
        for title, text in details.items():
            if text:
                say(f"  {title}: {text}")
        if line["event"] == "opened":
            say(f"  When you know: cbr alerts confirm|dismiss {base_path} {line['episode']}")
    sys.stdout.flush()
