"""The machine register, as a base holds it."""

from collections.abc import Iterable

from casebase.store.connection import Store
from casebase.store.documents import MACHINES, documents, setting
from cbr.healthy import SETTING, USUAL, Healthy
from cbr.plant.register import Machine, Register


def load_register(store: Store, healthy: Iterable[str] | None = None) -> Register:
    """`healthy` are the diagnoses that mean no fault; by default the base's own."""
    machines = {name: Machine(**known) for name, known in documents(store, MACHINES).items()}
    return Register(machines, Healthy(tuple(healthy or setting(store, SETTING, USUAL))))
