"""A base's sentence vectors. Each is computed once, and kept in the base as plain numbers."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from casebase.errors import InputError
from casebase.store.connection import Store
from casebase.store.documents import setting
from casebase.store.snapshots import Stamp, load_snapshot, save_snapshot, snapshot_stamp
from cbr.features.sentence_model import SentenceModel, installed_model

EMBEDDINGS = "embeddings"  # the setting, and the snapshot


class Embedder:
    """Gives a row for each text. It remembers them only between `recall` and `keep`."""

    def __init__(self, model: SentenceModel) -> None:
        self.model = model
        self._earlier: dict[int, np.ndarray] = {}
        self._used: dict[int, np.ndarray] | None = None

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        used = {} if self._used is None else self._used
        keys = [int.from_bytes(hashlib.sha256(text.encode()).digest()[:7]) for text in texts]
        used |= {key: self._earlier[key] for key in keys if key in self._earlier}
        new = [pair for pair in dict(zip(keys, texts, strict=True)).items() if pair[0] not in used]
        for key, text in new:
            used[key] = self.model.vector(text)
        return np.array([used[key] for key in keys], np.int8).reshape(-1, self.model.size)

    def recall(self, store: Store) -> None:
        self._used = {}
        with store.reading():
            if snapshot_stamp(store, EMBEDDINGS, self.model.digest):
                saved = load_snapshot(store, EMBEDDINGS)
                self._earlier = dict(zip(saved["keys"].tolist(), saved["vectors"], strict=True))

    def keep(self, store: Store, stamp: Stamp) -> None:
        """Those that were used since `recall`, so that the vectors of old texts go."""
        used, self._used, self._earlier = dict(self._used or {}), None, {}
        if used and not store.read_only:
            saved = {"keys": np.array([*used]), "vectors": np.array([*used.values()])}
            save_snapshot(store, EMBEDDINGS, self.model.digest, stamp, saved)


@contextmanager
def vectors_kept(embed: object, store: Store, stamp: Stamp) -> Iterator[None]:
    """Around learning, which would otherwise embed every case in every fold."""
    if isinstance(embed, Embedder):
        embed.recall(store)
    yield
    if isinstance(embed, Embedder):
        embed.keep(store, stamp)


def embedder_of(store: Store) -> Embedder | None:
    """None unless the base uses embeddings and this computer has the model."""
    try:
        return Embedder(installed_model()) if setting(store, EMBEDDINGS) else None
    except InputError:
        return None


def absence_notes(store: Store) -> list[str]:
    """Why a base that uses embeddings answers without them."""
    try:
        if setting(store, EMBEDDINGS):
            installed_model()
    except InputError as error:
        return [f"This base uses sentence embeddings, but answered by its words alone. {error}"]
    return []
