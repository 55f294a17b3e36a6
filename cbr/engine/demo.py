"""Setting up the demo plant in a folder, without touching anything else that is there."""

from collections.abc import Mapping
from pathlib import Path

from casebase.drafts import draft_in
from casebase.errors import InputError
from casebase.model import Attachment
from casebase.store.history import authors_of_cases
from cbr.engine.base import Base
from cbr.engine.reading_import import import_readings
from cbr.engine.registering import import_machines
from cbr.engine.storing import case_table
from cbr.plant.machine_table import MachineTable
from cbr.progress import Progress
from cbr.simulate.demo import LIVES, MACHINE_LIST
from cbr.simulate.plant import plant_recordings
from cbr.simulate.plant_records import plant_records
from cbr.simulate.pump_sets import set_inspections

BASE = "plant.db"
AUTHOR = "cbr demo"


def set_up_demo(folder: Path, files: Mapping[str, bytes], progress: Progress) -> bool:
    """Make what is missing. Returns whether that included the base."""
    path = folder / BASE
    is_new = not path.exists()
    if folder.exists() and not folder.is_dir():
        raise _in_the_way(folder)
    if not (is_new or _is_demo(path)):
        raise _in_the_way(path)
    for name, content in files.items():
        if is_new and (file := folder / name).exists() and file.read_bytes() != content:
            raise _in_the_way(file)
    missing = [name for name in files if not (folder / name).exists()]
    if not (is_new or missing):
        return False
    folder.mkdir(parents=True, exist_ok=True)
    with draft_in(folder) as draft:
        for name in missing:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / "sample").write_bytes(files[name])
            (draft / "sample").rename(folder / name)
        if is_new:
            _build(draft / BASE, files, progress)
            (draft / BASE).rename(path)
    return is_new


def _build(path: Path, files: Mapping[str, bytes], progress: Progress) -> None:
    with Base.open(path, create=True, author=AUTHOR, progress=progress) as base:
        machines, readings = (Attachment.from_bytes(n, files[n]) for n in (MACHINE_LIST, LIVES))
        import_machines(base, MachineTable(machines, {}))
        import_readings(base, case_table(base, readings, base.attach, {}, (), None, readings=True))
        cases = [*plant_recordings(), *plant_records(), *set_inspections()]
        base.import_cases(cases, "the simulated plant")


def _is_demo(path: Path) -> bool:
    """A base that the demo made is the user's own once they add cases to it."""
    with Base.open(path) as base:
        return authors_of_cases(base.store) == {AUTHOR}


def _in_the_way(path: Path) -> InputError:
    return InputError(
        f"{path} is not the demo's own, and was left as it is. Name another folder: cbr demo DIR."
    )
