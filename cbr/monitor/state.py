"""All that a monitor must remember to go on where it stopped."""

from collections import deque
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Self

import numpy as np

from casebase.store.alerts import AlertDetails
from casebase.store.snapshots import from_bytes, to_bytes
from cbr.monitor.clock import STEPS_KEPT, Order
from cbr.monitor.detect.run_in import RunIn
from cbr.monitor.detect.silence import Runs
from cbr.monitor.episodes import Episode, Episodes
from cbr.monitor.judge import Suspicion
from cbr.monitor.parsing import Place
from cbr.monitor.rows import Rows
from cbr.monitor.sources.source import Position
from cbr.monitor.windows import Buffer


@dataclass
class State:
    episodes: Episodes
    position: Position = field(default_factory=dict)
    place: Place = field(default_factory=Place)
    order: Order = field(default_factory=Order)
    plan: str = ""  # what the next four were gathered under
    buffer: Buffer = field(default_factory=Buffer)
    run_in: RunIn = field(default_factory=RunIn)
    runs: Runs = field(default_factory=Runs)
    suspicion: Suspicion = field(default_factory=Suspicion)
    topic: str = ""  # if it comes from a broker
    waits: list[float] = field(default_factory=list)  # seconds, between the last arrivals

    def follow(self, plan: str) -> None:
        """Other sensors or windows make the samples in hand useless."""
        if plan != self.plan:
            self.plan, self.buffer, self.run_in, self.runs = plan, Buffer(), RunIn(), Runs()
            self.suspicion, self.order.late = Suspicion(), None

    def to_bytes(self) -> bytes:
        return to_bytes(_plain(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        saved = from_bytes(data)
        episodes, order, buffer = saved["episodes"], saved["order"], saved["buffer"]
        return cls(
            Episodes(
                episodes["stream"], _episode(episodes["fault"]), _episode(episodes["silence"])
            ),
            saved["position"],
            Place(**saved["place"]),
            Order(
                order["latest"],
                order["seen"],
                deque(order["steps"], STEPS_KEPT),
                order["dropped"],
                _rows(order["late"]),
                order.get("usual_gap", 0),
                order.get("longest_gap", 0),
            ),
            saved["plan"],
            Buffer(_rows(buffer["rows"]), buffer["count"], buffer.get("done", 0)),
            RunIn(**saved["run_in"]),
            Runs(**saved["runs"]),
            Suspicion(**saved["suspicion"]),
            saved.get("topic", ""),
            saved.get("waits", []),
        )


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {each.name: _plain(getattr(value, each.name)) for each in fields(value)}
    return list(value) if isinstance(value, deque) else value


def _rows(saved: dict[str, np.ndarray] | None) -> Rows | None:
    return Rows(**saved) if saved else None


def _episode(saved: dict[str, Any] | None) -> Episode | None:
    return Episode(finding=AlertDetails.from_json(saved.pop("finding")), **saved) if saved else None
