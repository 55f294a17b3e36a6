"""Storing what a monitor finds. Alerts and the place in the stream are written together."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from casebase.store import alerts, deliveries, streams
from casebase.store.changes import now
from casebase.store.sample_cap import cap_samples
from casebase.store.streams import JudgedWindow
from cbr.engine.base import Base
from cbr.monitor.alerts import headline
from cbr.monitor.episodes import Episode, Episodes, Transition
from cbr.monitor.state import State

Line = dict[str, Any]
READINGS_EVERY, IDLE_EVERY, STATE_EVERY = 1.0, 5.0, 30.0  # seconds
TRIM_AFTER = 0.1  # of the cap


class Journal:
    """A source that `resumes` goes on at its place. Any other carries only its open alerts over."""

    def __init__(self, base: Base, name: str, resumes: bool, most_bytes: int) -> None:
        self._base, self._name, self._resumes, self._most = base, name, resumes, most_bytes
        number, saved = streams.last_pass(base.store, name) or (0, None)
        self.state = State.from_bytes(saved) if saved else State(Episodes(name))
        self._id = number if saved and resumes else 0
        if not resumes:
            self.state = State(self.state.episodes)
        self._readings: list[JudgedWindow] = []
        self._changes: list[Transition] = []
        self._written = self._saved = time.monotonic() - STATE_EVERY
        self._untrimmed = most_bytes

    def add(self, found: JudgedWindow | Transition) -> None:
        if isinstance(found, JudgedWindow):
            self._readings.append(found)
        else:
            self._changes.append(found)

    def is_due(self) -> bool:
        waited = time.monotonic() - self._written
        return bool(self._changes) or waited >= (READINGS_EVERY if self._readings else IDLE_EVERY)

    def write(self, sensors: Sequence[str], running: bool = True) -> list[Line]:
        """The lines of the events that are now stored."""
        store, state, moment = self._base.store, self.state, time.monotonic()
        with store.writing():
            self._id = self._id or streams.new_pass(store, self._name)
            streams.add_readings(store, self._id, self._readings)
            lines = [line for change in self._changes if (line := self._store(change))]
            for episode in filter(None, (state.episodes.fault, state.episodes.silence)):
                self._update(episode)
            streams.mark_stream(store, self._id, sensors, state.place.row, running)
            if self._changes or not running or moment - self._saved >= STATE_EVERY:
                kept = state if self._resumes else State(state.episodes)
                streams.save_state(store, self._id, kept.to_bytes())
                self._saved = moment
            self._untrimmed += sum(each.size for each in self._readings)
            if self._untrimmed >= TRIM_AFTER * self._most:
                cap_samples(store, round((1 - TRIM_AFTER) * self._most))
                self._untrimmed = 0
        self._readings, self._changes, self._written = [], [], moment
        return lines

    def end(self) -> None:
        """The stream is over for good: nothing will tell whether the machine recovered."""
        with self._base.store.writing():
            alerts.end_alerts(self._base.store, self._name)
            streams.save_state(self._base.store, self._id, None)

    def _update(self, episode: Episode) -> None:
        place = self._id, episode.row, episode.last_kept_row
        alerts.update_alert(self._base.store, episode.number, *place, episode.finding)

    def _store(self, change: Transition) -> Line | None:
        store, episode, finding = self._base.store, change.episode, change.finding
        if change.event == "opened":
            episode.number = alerts.open_alert(
                store, self._id, episode.fingerprint, change.row, finding
            )
        if verdict := change.evidence:
            evidence, answer = verdict.look.query.evidence, verdict.answer.to_dict()
            alerts.keep_evidence(store, episode.number, self._base.author, evidence, answer)
            self._untrimmed += sum(len(file.read()) for file in evidence.attachments)
        if change.event is None:
            return None
        if change.event == "closed":
            self._update(episode)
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
            "stream": self._name,
            "at": now(),
        }
        deliveries.add_event(store, self._name, line)
        return line
