"""Cells as a spreadsheet shows them."""

import io
import re
import zipfile
from datetime import timedelta
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

import cbr
from casebase.errors import ChoiceError, InputError
from casebase.fields import files_in
from casebase.model import Attachment
from casebase.tables import CaseTable, TableOptions, read_table

SHEETS = Path(__file__).parents[2] / "fixtures" / "sheets"


def saved(book):
    book.save(file := io.BytesIO())
    return Attachment.from_bytes("t.xlsx", file.getvalue())


def workbook(*rows, merged=(), formats=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for span in merged:
        book.active.merge_cells(span)
    for cell, format in (formats or {}).items():
        book.active[cell].number_format = format
    return saved(book)


def rewritten(file, change):
    with (
        zipfile.ZipFile(io.BytesIO(file.read())) as old,
        zipfile.ZipFile(out := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)))
    return Attachment.from_bytes(file.name, out.getvalue())


def csv(text):
    return Attachment.from_bytes("t.csv", text.encode())


def cases_in(file, known=None):
    table = CaseTable(file, files_in(Path()), known or {})
    return [case.evidence for _, case in table.cases()], " ".join(table.hints)


def rows_of(file):
    table = read_table(file, expected=["diagnosis", "repair", "machine"])
    return [list(table.header), *(cells for _, cells in table)]


@pytest.mark.parametrize("format", ["xlsx", "xls", "ods"])
def test_every_format_reads_as_it_is_shown(format):
    """The files are one sheet, as LibreOffice saves it."""
    found, notes = cases_in(Attachment.from_path(SHEETS / f"shown.{format}"))
    assert [(each.machine, each.codes, each.measurements) for each in found] == [
        ("P-1", ("0042",), {"run time": 30, "load": 0.75}),
        ("P-1", ("E107",), {"run time": 5.5, "load": 0.9, "temp": 88}),
        ("P-2", ("01-042",), {"run time": 31, "load": 0.5, "temp": 43}),
    ]
    for said in ("#DIV/0! in row 2, column 'temp'", "cell B2", "75%: column E", "too: row 4"):
        assert said in notes


def test_formulas_without_a_value_are_named():
    file = workbook(["diagnosis", "rpm"], ["wear", "=24.5*60"], ["leak", 1480], ["=A2", "=B2"])
    with pytest.raises(InputError, match="formulas in cells B2, A4, B4"):
        read_table(file)


@pytest.mark.parametrize(("values", "named"), [((0, 0), "cells B2, B3"), ((0, 5), "cell B2")])
def test_the_zero_of_a_program_that_cannot_calculate_is_no_value(values, named):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["diagnosis", "wear", "leak"])
        sheet.write(0, 1, "x")
        for row, value in enumerate(values, 1):
            sheet.write_formula(row, 1, "=2+3", None, value)
    file = Attachment.from_bytes("t.xlsx", out.getvalue())
    with pytest.raises(InputError, match=named):
        read_table(file)
    calculated = rewritten(file, lambda xml: xml.replace(b'fullCalcOnLoad="1"', b""))
    assert read_table(calculated).numbers("x").tolist() == list(values)


def test_formulas_outside_the_table_and_those_that_show_nothing_are_no_obstacle():
    rows = [["diagnosis", "x", "y"], ["wear", "1", "2"], ["leak", "3", ""]]
    file = workbook(["=TODAY()"], *rows[:2], ["leak", 3, '=""'], ["Total", "=SUM(B3:B4)"])
    assert rows_of(rewritten(file, lambda xml: xml.replace(b'r="C4"', b'r="C4" t="str"'))) == rows


@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A", "#WERT!", "#¡REF!", "#ДЕЛ/0!", "Err:502"])
def test_errors_are_missing_with_a_note(error):
    rows = [["diagnosis", "machine", "temp"], ["wear", error, 41], ["leak", "P-1", error]]
    rows += [[error] * 3]
    for file in (workbook(*rows), csv("\n".join(",".join(map(str, row)) for row in rows))):
        found, notes = cases_in(file)
        assert [(e.machine, e.measurements) for e in found] == [(None, {"temp": 41}), ("P-1", {})]
        assert f"{error} in row 2, column 'machine'; {error} in row 3, column 'temp'" in notes


def test_text_that_resembles_an_error_stays_text(tmp_path):
    assert cases_in(csv("diagnosis,text\nwear,#URGENT!\n"))[0][0].text == "#URGENT!"
    with cbr.open(tmp_path / "a.db", create=True) as a:
        a.add(diagnosis="wear", text="#REF!")
        a.export(tmp_path / "out")
    with cbr.open(tmp_path / "b.db", create=True) as b:
        b.import_table(tmp_path / "out" / "cases.csv")
        assert b.case(1).evidence.text == "#REF!"


def test_python_gets_the_notes_with_the_report(tmp_path):
    (tmp_path / "t.csv").write_text("diagnosis,x\nwear,#REF!\nleak,1\n")
    with cbr.open(tmp_path / "a.db", create=True) as base:
        assert "#REF! in row 2" in base.import_table(tmp_path / "t.csv").hints[0]


HEADER = ["diagnosis", "machine", "x"]
MERGED = {
    "title, heading and tall rows": (
        [["Faults"], HEADER, [], ["Pump house"], ["wear", "P-1", 1], [], ["leak", None, 2]],
        ["A1:C1", "A2:A3", "B2:B3", "C2:C3", "A4:C4", "A5:A6", "B5:B7"],
        [HEADER, ["wear", "P-1", "1"], ["leak", "P-1", "2"]],
    ),
    "header of two rows": (
        [["diagnosis", "Oil", None, "Air"], [None, "in", "out", "in", "out"], ["wear", 1, 2, 3, 4]],
        ["A1:A2", "B1:C1", "D1:E1"],
        [["diagnosis", "Oil in", "Oil out", "Air in", "Air out"], ["wear", "1", "2", "3", "4"]],
    ),
    "fields in a group": (
        [["machine", "Found"], [None, "diagnosis", "repair"], ["P-1", "wear", "Replace"]],
        ["A1:A2", "B1:C1"],
        [["machine", "diagnosis", "repair"], ["P-1", "wear", "Replace"]],
    ),
    "two titles": (
        [["Plant 3", None, "May"], [*HEADER, "y"], ["wear", "P-1", 1, 2]],
        ["A1:B1", "C1:D1"],
        [[*HEADER, "y"], ["wear", "P-1", "1", "2"]],
    ),
    "wide cells": (
        [["diagnosis", None, "x"], ["wear", None, 1], ["leak", None, 2]],
        ["A1:B1", "A2:B2", "A3:B3"],
        [["diagnosis", "x"], ["wear", "1"], ["leak", "2"]],
    ),
    "a title over two columns": (
        [["diagnosis", "text"], ["wear", "hums", "loudly"], ["leak", "drips", "slowly"]],
        ["B1:C1"],
        [
            ["diagnosis", "text", "text 2"],
            ["wear", "hums", "loudly"],
            ["leak", "drips", "slowly"],
        ],
    ),
    "units": (
        [HEADER, [None, None, "°C"], ["wear", "P-1", 1]],
        ["A1:A2", "B1:B2"],
        [HEADER, ["", "", "°C"], ["wear", "P-1", "1"]],
    ),
}


@pytest.mark.parametrize(("rows", "merged", "plain"), MERGED.values(), ids=MERGED)
def test_merged_cells_make_a_plain_table(rows, merged, plain):
    assert rows_of(workbook(*rows, merged=merged)) == plain


@pytest.mark.parametrize(
    ("format", "value", "cell"),
    [
        ("0000", 42, "0042"),
        ("0000", 123456, "123456"),
        ("0000", 4.5, "4.5"),
        ("[Red]00000;@", 42, "00042"),
        ('"P-"0', 101, "P-101"),
        (r"\E000", 7, "E007"),
        ("000-00", 4211, "042-11"),
        ('0 "rpm"', 1480, "1480"),
        ('"EUR "0', 12, "12"),
        ("#,##0.00", 1480, "1480"),
        ("0.0", 1.26, "1.26"),
        ("00%", 1, "1"),
        ("[h]:mm", -0.25, "-6:00:00"),
        ("dd/mm/yy", 45000, "2023-03-15"),
    ],
)
def test_codes_are_read_as_shown_and_amounts_as_stored(format, value, cell):
    file = workbook(["diagnosis", "x"], ["wear", value], formats={"B2": format})
    assert rows_of(file)[1] == ["wear", cell]
    assert rows_of(rewritten(file, lambda xml: re.sub(rb' r="\w+"', b"", xml)))[1] == ["wear", cell]


@pytest.mark.parametrize(
    ("title", "cells", "values"),
    [
        ("warm", ["30:00:00", "5:30:00"], [30, 5.5]),
        ("run time", ["1:30", "2"], [1.5, 2]),
        ("coast (s)", ["00:01:30.5", "00:00:45"], [90.5, 45]),
        ("coast (min)", ["1:30", "1:30"], ["1:30", "1:30"]),
        ("start", ["14:05:00", "09:00:00"], ["14:05:00", "09:00:00"]),
        ("gear", ["1:20", "1:50"], ["1:20", "1:50"]),
    ],
)
def test_lengths_of_time_are_numbers_but_times_of_day_are_not(title, cells, values):
    found, _ = cases_in(csv(f"diagnosis,{title}\n" + "".join(f"wear,{c}\n" for c in cells * 2)))
    assert [each.measurements[title] for each in found] == pytest.approx(values * 2)


def test_a_length_of_time_is_the_same_in_a_sheet_and_in_a_query(tmp_path):
    file = workbook(["diagnosis", "warm"], ["wear", timedelta(hours=10.5)])
    (tmp_path / "t.xlsx").write_bytes(file.read())
    with cbr.open(tmp_path / "a.db", create=True) as base:
        base.import_table(tmp_path / "t.xlsx")
        assert base.case(1).evidence.measurements == {"warm": 10.5}
        assert base.evidence({"warm": "10:30"}).measurements == {"warm": 10.5}
    assert cases_in(file, {"warm": "category"})[0][0].measurements == {"warm": "10:30:00"}


def test_a_hidden_column_is_read_with_a_note():
    book = openpyxl.Workbook()
    book.active.append(HEADER)
    book.active.column_dimensions.group("C", "XFD", hidden=True)
    assert read_table(saved(book)).notes == ["Hidden columns were read too: column C."]


def test_a_hidden_sheet_is_named_and_read_only_on_request():
    book = openpyxl.Workbook()
    hidden = book.create_sheet("Old")
    hidden.sheet_state = "hidden"
    for row in (HEADER, ["wear", "P-1", 1]):
        hidden.append(row)
    with pytest.raises(ChoiceError, match="only the hidden sheets 'Old'"):
        read_table(saved(book))
    book.active.append(HEADER)
    assert "Hidden sheets were left out: 'Old'" in read_table(saved(book)).notes[0]
    assert len(read_table(saved(book), TableOptions(sheet="old"))) == 1
