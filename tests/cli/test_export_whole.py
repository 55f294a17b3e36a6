"""An export holds all that answers depend on, and can be edited and imported again."""

from dataclasses import replace
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook

import cbr
from casebase.model import Case, Evidence
from casebase.store.carried import Carried

TABLE = "id,machine,diagnosis,velocity (mm/s)\na,P-1,unbalance,9\nb,P-1,fine,1\nc,P-1,rub,5\n"
AWKWARD = ["0042", "3/4", "=A1", "12345678901234567890", "'quoted", "N/A", "1,5", "<r>x</r>"]
AWKWARD += ["_x0041_", "a\x01b", "two\nlines", "long 😀 " * 9000 + "end", "TRUE"]


@pytest.fixture
def plant(shell):
    Path("machines.csv").write_text("machine,rpm,alarm (mm/s),trip (mm/s)\nP-1,1480,4,7\n")
    shell.cli("machines", "import", shell.path, "machines.csv")
    shell.load(TABLE)
    return shell


def documents(path):
    with cbr.open(path) as base:
        return Carried.of(base.store).documents


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_a_new_base_gives_the_same_answer_and_limits(plant, form):
    plant("export", "out", "--format", form)
    plant.cli("import", "new.db", f"out/cases.{form}")
    assert documents("new.db") == documents(plant.path)
    asked = ("--machine", "P-1", "--set", "velocity (mm/s)=8", "--json")
    assert plant.cli("diagnose", "new.db", *asked).json == plant("diagnose", *asked).json
    plant.cli("undo", "new.db")
    assert not documents("new.db")


def test_a_base_with_its_own_register_loses_nothing(plant):
    plant("export", "out")
    Path("own.csv").write_text("machine,rpm\np-1,2960\nF-1,900\n")
    plant.cli("add", "new.db", "--diagnosis", "wear", "--text", "hums")
    plant.cli("machines", "import", "new.db", "own.csv")
    assert "rpm 2960, not 1480" in plant.cli("import", "new.db", "out/cases.csv").err
    machines, exported = documents("new.db")["machines"], documents(plant.path)["machines"]
    assert machines.keys() == {"p-1", "F-1"}
    assert machines["p-1"]["facts"] == exported["P-1"]["facts"] | {"rpm": 2960}


def test_the_plants_table_finds_its_cases_in_the_new_base(plant):
    plant("edit", 1, "--diagnosis", "bent shaft")
    plant("remove", 3)
    plant("export", "out")
    plant.path = Path("new.db")
    plant("import", "out/cases.csv")
    assert plant.load(TABLE) == (0, 0, 3)
    assert plant.load(TABLE.replace("fine", "good"), "--update") == (0, 1, 2)
    assert plant.listed(field="diagnosis") == ["bent shaft", "good"]


def test_an_edited_export_is_merged_with_what_happened_meanwhile(plant):
    plant("edit", 1, "--diagnosis", "bent shaft")
    plant("export", "out")
    plant("edit", 1, "--set", "notes=seen")
    plant("edit", 2, "--diagnosis", "loose")
    plant("edit", 3, "--diagnosis", "crack")
    sheet = Path("out/cases.csv").read_text("utf-8-sig")
    assert plant.load(sheet) == (0, 0, 3)
    sheet = sheet.replace("bent shaft", "unbalance").replace("rub", "wear")
    assert plant.load(sheet, "--update") == (0, 1, 2)
    assert plant.load(TABLE.replace(",9", ",8"), "--update") == (0, 1, 2)
    assert plant.listed(field="diagnosis") == ["unbalance", "loose", "crack"]
    assert plant.listed(field="notes")[0] == "seen"


def test_a_damaged_side_file_is_named(plant):
    plant("export", "out")
    Path("out/base.json").write_text("{")
    assert "base.json is not as" in plant.refused("import", "out/cases.csv")


def test_a_workbook_keeps_text_as_text(tmp_path):
    measured = {"x": 0.1 + 0.2, "y": 1.234, "case_number": 7.0}
    cases = [
        Case(Evidence(text=text, measurements=measured), "wear", key=text[:30].strip(), notes=text)
        for text in AWKWARD
    ]
    with (
        cbr.open(tmp_path / "a.db", create=True) as one,
        cbr.open(tmp_path / "b.db", create=True) as two,
    ):
        one.import_cases(cases, "awkward")
        one.export(tmp_path / "out", "xlsx")
        two.import_table(tmp_path / "out" / "cases.xlsx")
        assert [replace(case, id=0) for case in two.cases()] == [
            replace(case, id=0) for case in one.cases()
        ]
    book = CalamineWorkbook.from_path(tmp_path / "out" / "cases.xlsx")
    header, *rows = book.get_sheet_by_name("cases", load_merged_cells=False).to_python()
    assert header[:2] == ["case_number", "id"]
    assert [row[:2] for row in rows[:4]] == [[str(n), t] for n, t in enumerate(AWKWARD[:4], 1)]
