"""Many texts as one plain array, which learned state reads far faster than a list."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson


def pack_texts(values: Sequence[Any]) -> np.ndarray:
    return np.frombuffer(orjson.dumps(values), np.uint8)


def unpack_texts(packed: np.ndarray) -> list[Any]:
    values: list[Any] = orjson.loads(packed.tobytes())
    return values
