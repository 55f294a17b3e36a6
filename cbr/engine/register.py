"""The machine register, as a base holds it."""

from collections.abc import Iterable, Mapping
from typing import Any

from casebase.bearing.catalogue import Catalogue
from casebase.machine_names import MachineNames
from casebase.store.connection import Store
from casebase.store.documents import BEARINGS, MACHINE_NAMES, MACHINES, SETTINGS, documents
from cbr.healthy import SETTING, USUAL, Healthy
from cbr.plant.register import Machine, Register


def load_register(
    store: Store,
    healthy: Iterable[str] | None = None,
    arriving: Mapping[str, Mapping[str, Any]] | None = None,
) -> Register:
    """`healthy` are the diagnoses that mean no fault; by default the base's own.

    `arriving` are documents, by collection, that an import is about to add.
    """
    machines, bearings, settings, names = (
        {**documents(store, each), **(arriving or {}).get(each, {})}
        for each in (MACHINES, BEARINGS, SETTINGS, MACHINE_NAMES)
    )
    sound = Healthy(tuple(healthy or settings.get(SETTING, USUAL)))
    registered = {name: Machine(**its) for name, its in machines.items()}
    return Register(registered, sound, Catalogue(bearings), MachineNames(names))
