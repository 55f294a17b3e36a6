"""A library that follows the changes equals one that is loaded afresh."""

import random
import shutil
from contextlib import suppress

import pytest

import cbr
from casebase.model import Attachment
from casebase.store.cases import STORED, Selection
from casebase.store.checking import check_base, clear_cache
from cbr.engine.registering import import_machines
from cbr.plant.machine_table import MachineTable

FAULTS = ("wear", "Wear", "leak", "crack")


def some_fields(chance):
    rows = "".join(f"{chance.random():.3f}\n" for _ in range(12))
    fields = {
        "number:gap": chance.randint(0, 9),
        "category:colour": chance.choice(["red", "blue"]),
        "codes": chance.choice(["E1", "E1 E2", ""]),
        "text": chance.choice(["hum", "loud hum", ""]),
        "machine": chance.choice(["P-1", "p-1", "P-2"]),
        "series": Attachment.from_bytes("level.csv", f"level\n{rows}".encode()),
    }
    return {"number:heat": chance.randint(0, 9), **dict(chance.sample(list(fields.items()), 2))}


def change_something(base, chance, folder):
    fault, ids = chance.choice(FAULTS), [case.id for case in base.cases(Selection(STORED))]
    some = chance.choice(ids or [0])
    match chance.choice(
        ["add", "import", "edit", "remove", "retire", "confirm", "undo", "machine"]
    ):
        case "add":
            base.add(diagnosis=fault, **some_fields(chance))
        case "import":
            rows = [f"{key},{fault},{chance.randint(0, 2)}" for key in chance.sample("abcde", 3)]
            (folder / "table.csv").write_text("\n".join(["id,diagnosis,number:heat", *rows]))
            base.import_table(folder / "table.csv", update=True)
        case "edit":
            base.edit(
                some, chance.choice([some_fields(chance), {"diagnosis": fault}, {"heat": ""}])
            )
        case "remove":
            base.remove(some)
        case "retire":
            with base.changing("review") as change:
                change.set_state(some, "retired", "wrong")
        case "confirm":
            base.confirm(base.diagnose(heat=chance.randint(0, 9), method="knn").query_id, fault)
        case "undo":
            base.undo()
        case "machine":
            table = f"machine,machine_type\nP-1,{chance.choice(['pump', 'fan'])}\n".encode()
            import_machines(base, MachineTable(Attachment.from_bytes("m.csv", table), {}))


def contents(library):
    rows = range(len(library))
    return (
        {name: column.tolist() for name, column in library.columns.items()},
        {
            kind: [table.features(row).values for row in rows]
            for kind, table in library.tables.items()
        },
    )


@pytest.mark.parametrize("seed", range(6))
def test_after_any_changes(seed, tmp_path):
    chance, path = random.Random(seed), tmp_path / "plant.db"
    with cbr.open(path, create=True) as follower, cbr.open(path) as other:
        for _ in range(12):
            for _ in range(chance.randint(1, 5)):
                with suppress(cbr.InputError):  # nothing to edit or undo yet
                    change_something(chance.choice([follower, other]), chance, tmp_path)
            with cbr.open(shutil.copy(path, tmp_path / "copy.db")) as fresh:
                clear_cache(fresh.store)
                assert contents(follower.library()) == contents(fresh.library())
        assert len(follower.library()) > 3
        assert check_base(follower.store).problems == []
