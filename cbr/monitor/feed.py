"""The source that a user's argument names."""

from dataclasses import dataclass
from pathlib import Path

from casebase.errors import InputError
from casebase.model import RECORDING
from cbr.engine.base import Base
from cbr.monitor.examples import Examples
from cbr.monitor.options import Watching
from cbr.monitor.sources.files import Folder, GrowingFile
from cbr.monitor.sources.mqtt import Topic
from cbr.monitor.sources.piped import Piped, Recorded
from cbr.monitor.sources.source import Source, Warn
from cbr.monitor.views.waveform_cases import described
from cbr.plant.route_folder import SUFFIXES

RECORDING_SUFFIXES = {f".{suffix}" for suffix in SUFFIXES} - {".csv", ".tsv", ".txt"}


@dataclass(frozen=True)
class Feed:
    source: Source | Topic
    name: str
    resumes: bool = True  # after a restart, its rows follow on from those before
    ends: bool = False  # its end is the end of the stream
    replays: bool = False
    live: bool = True  # it is meant to go on, so that its stop is a warning


def open_feed(
    base: Base,
    address: str,
    watching: Watching,
    warn: Warn,
    name: str | None = None,
    replay: bool = False,
    once: bool = False,
) -> Feed:
    path = Path(address)
    if address == "-":
        return Feed(Piped(), name or "standard input", False, not name, replay, live=not replay)
    if "://" in address:
        if replay or once:
            raise InputError("A broker is live. Leave out --replay, --speed and --once.")
        topic = Topic.parse(address)
        return Feed(topic, name or str(topic))
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Give - for standard input.")
    is_recording = path.is_file() and path.suffix.lower() in RECORDING_SUFFIXES
    if not (replay or is_recording) and (path.is_dir() or path.is_file()):
        source = Folder(path, once) if path.is_dir() else GrowingFile(path, once, warn)
        return Feed(source, name or str(path.resolve()), live=not once)
    recorded: Source = Folder(path, once=True) if path.is_dir() else Piped(path)
    if is_recording:
        if RECORDING not in (examples := Examples.of(base, watching)).kinds:
            raise InputError(f"{path} is a recording, and the base has no healthy one. Add one.")
        file = described(examples, watching, base.attach(address)).recording
        assert file
        recorded = Recorded(file)
    return Feed(
        recorded, f"replay of {name or path.name}", False, ends=True, replays=True, live=False
    )
