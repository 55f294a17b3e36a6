"""Cases that hold more than the methods compare, which must not be judged by what is left."""

from casebase.sensor import SENSED
from casebase.store.cases import holding_more
from cbr.engine.open_base import OpenBase
from cbr.kinds import KINDS


def partly_compared(base: OpenBase) -> list[int]:
    return holding_more(base.store, list(KINDS), SENSED)


def caveats(ids: list[int]) -> list[str]:
    text = (
        f"{len(ids):,} of the cases have evidence that is not compared: a second series, text or"
        " list of codes, or a kind that this program has not registered. They are never pruned or"
        " called duplicates, and are otherwise judged without it."
    )
    return [text] if ids else []
