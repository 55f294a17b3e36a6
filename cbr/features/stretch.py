"""The part of a recording that was judged."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stretch:
    """The samples from `start` to `stop` stand for all like them: `during`, in seconds."""

    start: int = 0
    stop: int | None = None
    during: tuple[tuple[float, float], ...] = ()

    @property
    def samples(self) -> slice:
        return slice(self.start, self.stop)
