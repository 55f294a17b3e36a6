"""The machine register: facts that need not be retyped with every query."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from casebase.model import Evidence
from casebase.store.connection import Store
from casebase.store.documents import MACHINES, documents


@dataclass(frozen=True)
class Register:
    machines: Mapping[str, Any]

    @classmethod
    def load(cls, store: Store) -> Self:
        return cls(documents(store, MACHINES))

    def machine_type(self, machine: str | None) -> str | None:
        found: str | None = self.machines.get(machine or "", {}).get("machine_type")
        return found

    def complete(self, evidence: Evidence) -> Evidence:
        """Fill in what the evidence leaves open and the register knows."""
        if evidence.machine not in self.machines:
            return evidence
        machine_type = evidence.machine_type or self.machine_type(evidence.machine)
        return replace(evidence, machine_type=machine_type)
