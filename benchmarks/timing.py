"""Time rivals in turns, so that a busy moment on the machine hits them alike."""

from collections.abc import Callable, Iterable, Mapping
from time import perf_counter


def seconds(call: Callable[[], object]) -> float:
    start = perf_counter()
    call()
    return perf_counter() - start


def best_seconds(calls: Mapping[str, Callable[[], object]], rounds: int = 3) -> dict[str, float]:
    """Each call's fastest round. Warm the calls up first if there is only one round."""
    times = [{name: seconds(call) for name, call in calls.items()} for _ in range(rounds)]
    return {name: min(round_[name] for round_ in times) for name in calls}


def milliseconds(duration: float) -> str:
    value = duration * 1000
    return f"{value:,.0f} ms" if value >= 100 else f"{value:.3g} ms"


def print_header(*names: str) -> None:
    """Start a Markdown table."""
    print()
    print_row(names)
    print_row(["---"] * len(names))


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
