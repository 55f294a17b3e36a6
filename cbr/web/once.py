"""A form that is sent again, because the reply was lost, gets the same reply."""

import threading
from collections.abc import Callable

from cbr.engine.base import Base


class Once:
    """Only while nothing else has changed. After that, the form is refused as out of date."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: tuple[object, int, str] | None = None

    def __call__(self, base: Base, asked: object, work: Callable[[], object], then: str) -> str:
        """Do the `work`, unless what is `asked` was just done. Returns the address `then`."""
        with self._lock:
            if self._last != (asked, base.last_change(), then):
                work()
                self._last = asked, base.last_change(), then
        return then
