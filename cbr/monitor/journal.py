"""Storing what a monitor finds. Alerts and the place in the stream are written together."""

import time
from dataclasses import asdict, replace
from typing import Any

from casebase.model import name_key
from casebase.store import alerts, deliveries, streams
from casebase.store.changes import now
from casebase.store.streams import JudgedWindow, Stream
from cbr.engine.base import Base
from cbr.monitor.alerts import headline
from cbr.monitor.episodes import Episode, Episodes, Transition
from cbr.monitor.state import State

Line = dict[str, Any]
STATE_EVERY = 30.0  # seconds


class Journal:
    """Of one stream. One that `resumes` goes on at its place; any other only with its open alerts.

    A name that had another `topic` or machine begins afresh, or two machines would share an alert.
    """

    def __init__(self, base: Base, stream: Stream, resumes: bool, topic: str) -> None:
        self._base, self._stream, self._resumes = base, stream, resumes
        number, saved = streams.last_pass(base.store, stream.name) or (0, None)
        self.state = State.from_bytes(saved) if saved else State(Episodes(stream.name))
        self._id = number if saved and resumes else 0
        if saved and self._was_others(streams.get_stream(base.store, number), topic):
            self.end()
            self._id, old, self.state = 0, self.state, State(Episodes(stream.name))
            if not topic:  # a file is not read twice
                self.state.position, self.state.place = old.position, old.place
        if not resumes:
            self.state = State(self.state.episodes)
        self.state.topic = topic
        self.unjudged = streams.lines_since_state(base.store, self._id)
        self.sample_bytes = 0  # stored since this was last set to 0
        self._lines: list[bytes] = []
        self._readings: list[JudgedWindow] = []
        self._changes: list[Transition] = []
        self._saved, self._row = time.monotonic() - STATE_EVERY, self.state.place.row
        self._pending = self._id, self._saved

    def add(self, found: bytes | JudgedWindow | Transition) -> None:
        """Bytes are lines that their source will not give again."""
        if isinstance(found, bytes):
            self._lines.append(found)
        elif isinstance(found, JudgedWindow):
            self._readings.append(found)
        else:
            self._changes.append(found)

    @property
    def has_changes(self) -> bool:
        return bool(self._changes)

    @property
    def has_news(self) -> bool:
        return bool(self._changes or self._lines) or self.state.place.row != self._row

    def write(self, stream: Stream) -> list[Line]:
        """The lines of its events. If the caller's transaction fails, this can be done again."""
        store, state, saved = self._base.store, self.state, self._saved
        number = self._id or streams.new_pass(store, stream.name)
        streams.add_readings(store, number, self._readings)
        lines = [line for change in self._changes if (line := self._store(number, change))]
        for episode in (state.episodes.fault, state.episodes.silence) if self._readings else ():
            if episode:
                self._update(number, episode)
        streams.mark_stream(store, replace(stream, id=number))
        is_due = self.has_news and time.monotonic() - saved >= STATE_EVERY
        if self._changes or not stream.running or not self._id or is_due:
            kept = state if self._resumes else State(state.episodes)
            streams.save_state(store, number, kept.to_bytes())
            saved = time.monotonic()
        elif self._lines:
            streams.add_lines(store, number, b"".join(self._lines))
        self.sample_bytes += sum(each.size for each in self._readings)
        self._pending = number, saved
        return lines

    def committed(self) -> None:
        self._id, self._saved = self._pending
        self._lines, self._readings, self._changes, self._row = [], [], [], self.state.place.row

    def end(self) -> None:
        """The stream is over for good: nothing will tell whether the machine recovered."""
        with self._base.store.writing():
            alerts.end_alerts(self._base.store, self._stream.name)
            streams.save_state(self._base.store, self._id, None)

    def _was_others(self, before: Stream, topic: str) -> bool:
        names = self._base.register().names
        machines = {name_key(names.machine(each.machine)) for each in (before, self._stream)}
        return len(machines - {""}) > 1 or self.state.topic not in ("", topic)

    def _update(self, number: int, episode: Episode) -> None:
        place = number, episode.row, episode.last_kept_row
        alerts.update_alert(self._base.store, episode.number, *place, episode.finding)

    def _store(self, number: int, change: Transition) -> Line | None:
        store, episode, finding = self._base.store, change.episode, change.finding
        if change.event == "opened":
            episode.number = alerts.open_alert(
                store, number, episode.fingerprint, change.row, finding
            )
            episode.is_settled = bool(alerts.get_alert(store, episode.number).case_id)
        if change.has_spread and not episode.is_settled:
            alerts.raise_again(store, episode.number)
        if verdict := change.evidence:
            evidence, answer = verdict.look.query.evidence, verdict.answer.to_dict()
            alerts.keep_evidence(store, episode.number, self._base.author, evidence, answer)
            self.sample_bytes += sum(len(file.read()) for file in evidence.attachments)
        if change.event is None:
            return None
        if change.event == "closed":
            self._update(number, episode)
            alerts.close_alert(store, episode.number)
        line = {
            "episode": episode.number,
            "event": change.event,
            "start_row": episode.start_row,
            "row": change.row,
            **asdict(finding),
            "status": "closed" if change.event == "closed" else finding.status,
            "headline": headline(finding),
            "query_id": alerts.get_alert(store, episode.number).query_id,
            "stream": self._stream.name,
            "machine": self._stream.machine,
            "at": now(),
        }
        deliveries.add_event(store, self._stream.source, line)
        return line
