"""The machine register, as a base holds it."""

from collections.abc import Iterable

from casebase.bearing.catalogue import Catalogue
from casebase.store.connection import Store
from casebase.store.documents import BEARINGS, MACHINES, documents, setting
from cbr.healthy import SETTING, USUAL, Healthy
from cbr.plant.register import Machine, Register


def load_register(store: Store, healthy: Iterable[str] | None = None) -> Register:
    """`healthy` are the diagnoses that mean no fault; by default the base's own."""
    machines = {name: Machine(**known) for name, known in documents(store, MACHINES).items()}
    sound = Healthy(tuple(healthy or setting(store, SETTING, USUAL)))
    return Register(machines, sound, Catalogue(documents(store, BEARINGS)))
