"""What every workflow needs of a base: its file, its cases in memory, and who is acting."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from casebase.assemble import Attach
from casebase.errors import NotFoundError
from casebase.fields import files_in
from casebase.model import Case, Evidence, MeasurementType
from casebase.store import cases
from casebase.store.bookkeeping import uncompared
from casebase.store.changes import Change, changing
from casebase.store.connection import Store
from cbr.engine.extraction import Extractor
from cbr.engine.memory import Memory
from cbr.engine.register import load_register
from cbr.features.extract import Query
from cbr.library import Library
from cbr.plant.register import Register
from cbr.progress import Progress, silent

ON_DISK = files_in(Path())


@dataclass(frozen=True)
class OpenBase:
    store: Store
    memory: Memory
    author: str
    progress: Progress = silent
    attach: Attach = ON_DISK
    scheduler: str | None = None

    def query(self, evidence: Evidence) -> Query:
        """Evidence with its features.

        Parameters
        ----------
        evidence
            The register fills in what it leaves open.
        """
        return Extractor(self.store).query(evidence)

    def case(self, case_id: int) -> Case:
        """One case, unless it was removed.

        Parameters
        ----------
        case_id
            The case's number.
        """
        case = cases.get_case(self.store, case_id)
        if case.state == "removed":
            raise NotFoundError(f"Case {case_id} was removed. `cbr history` shows when.")
        return case

    def register(self, healthy: Iterable[str] | None = None) -> Register:
        """The registered machines, and which diagnoses mean that nothing is wrong.

        Parameters
        ----------
        healthy
            Such diagnoses, in place of the base's own.
        """
        return load_register(self.store, healthy)

    def changing(self, action: str, summary: str = "") -> AbstractContextManager[Change]:
        """One transaction, which is logged and can be undone.

        Parameters
        ----------
        action, summary
            Its kind, such as "edit", and its line in the history.
        """
        return changing(self.store, self.author, action, summary)

    def measurement_types(self) -> dict[str, MeasurementType]:
        """Whether each measurement that is compared is a number or a category."""
        types, left_out = cases.measurement_types(self.store), uncompared(self.store)
        return {name: kind for name, kind in types.items() if name not in left_out}

    def library(self) -> Library:
        """The cases as arrays, in step with the file."""
        return self.memory.library()
