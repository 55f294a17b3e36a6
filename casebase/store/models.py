"""What the companion keeps in a base: finished trials, the last ranking and the chosen model."""

import hashlib
from typing import Any

import orjson

from casebase.store.connection import Store


def finished_trials(store: Store, contest: str) -> dict[str, Any]:
    rows = store.execute("SELECT trial, result FROM model_trials WHERE contest = ?", [contest])
    return {trial: orjson.loads(result) for trial, result in rows}


def save_trial(store: Store, contest: str, trial: str, result: object) -> None:
    """The trials of other contests go, so that the base does not grow with every ranking."""
    with store.writing():
        store.execute("DELETE FROM model_trials WHERE contest != ?", [contest])
        store.execute(
            "INSERT OR REPLACE INTO model_trials VALUES (?, ?, ?)", [contest, trial, _json(result)]
        )


def load_ranking(store: Store) -> dict[str, Any] | None:
    text = store.value("SELECT ranking FROM model_ranking")
    return None if text is None else orjson.loads(text)


def save_ranking(store: Store, ranking: object) -> None:
    with store.writing():
        store.execute("INSERT OR REPLACE INTO model_ranking VALUES (1, ?)", [_json(ranking)])


def model_digest(store: Store) -> str | None:
    """Tells cheaply whether a model is chosen, and whether it is still the same one."""
    digest: str | None = store.value("SELECT digest FROM chosen_model")
    return digest


def load_model(store: Store) -> bytes | None:
    arrays: bytes | None = store.value("SELECT arrays FROM chosen_model")
    return arrays


def save_model(store: Store, arrays: bytes) -> None:
    digest = hashlib.sha256(arrays).hexdigest()
    with store.writing():
        store.execute("INSERT OR REPLACE INTO chosen_model VALUES (1, ?, ?)", [digest, arrays])


def forget_model(store: Store) -> None:
    with store.writing():
        store.execute("DELETE FROM chosen_model")


def _json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()
