"""The method by which `health` and `maintain` judge a base's cases."""

from cbr.engine.base import Base
from cbr.library import Library
from cbr.retain.graph import PART_SIZE
from cbr.retrieve.learned.method import AlreadyValidated, LearnedSimilarity
from cbr.retrieve.method import Method


def judging_method(base: Base, judged: Library) -> Method:
    """It is fitted several times. With many cases, each fit would validate to the same blend."""
    method = base.method()
    if len(judged) > PART_SIZE and isinstance(method, LearnedSimilarity):
        return AlreadyValidated(base.memory.learned(method))
    return method
