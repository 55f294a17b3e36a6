import csv
import io
from datetime import date, datetime

import numpy as np
import openpyxl
import pytest

from casebase.errors import InputError
from casebase.model import Attachment
from casebase.tables import TableOptions, read_table, write_csv

CLEAN = 'fault,temp °C,note\nLager beschädigt,12.5,"3"" pipe, bent"\nwear,7,\nleak,0.25,ok\n'
SEMICOLONS = 'fault;temp °C;note\nLager beschädigt;12,5;"3"" pipe, bent"\nwear;7;\nleak;0,25;ok\n'


def table(text, **options):
    data = text if isinstance(text, bytes) else text.encode()
    return read_table(Attachment.from_bytes("t.csv", data), TableOptions(**options), ["fault"])


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16 with tabs": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "separator line": f"sep=;\n{SEMICOLONS}".encode(),
    "title": f"Faults, plant 3\n\n{SEMICOLONS}".encode(),
    "padded title": f"Faults;;\n;;\n{SEMICOLONS};;\n;;\n".encode(),
    "details above": f"Exported,2025-01-31\nBy,Kim\n{CLEAN}".encode(),
    "empty rows": CLEAN.replace("\n", "\n\n  \n").encode(),
    "spaces": SEMICOLONS.replace(";", " ; ").encode(),
    "trailing separators": CLEAN.replace("\n", ",\n").encode(),
    "empty ends dropped": CLEAN.replace("7,", "7").encode(),
    "header repeated": CLEAN.replace("wear", "fault,temp °C,note\nwear").encode(),
    "totals": f"{CLEAN}Total,19.75,\n".encode(),
    "JSON Lines": (
        '{"fault": "Lager beschädigt", "temp °C": 12.5, "note": "3\\" pipe, bent"}\n'
        '{"temp °C": 7, "Fault": "wear", "note": null}\n\n'
        '{"fault": "leak", "temp °C": "0.25", "note": "ok"}\n'
    ).encode(),
    "xlsx": workbook(
        Info=[["Kept by the workshop"]],
        Data=[
            ["Faults"],
            [],
            [None, "fault", "temp °C", "note"],
            [None, "Lager beschädigt", 12.5, '3" pipe, bent'],
            [None, "wear", 7],
            [None, "leak", 0.25, "ok"],
        ],
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(form):
    read = table(SAVED[form])
    assert read.header == ("fault", "temp °C", "note")
    assert read.column("FAULT ") == ["Lager beschädigt", "wear", "leak"]
    assert read.numbers("temp°c").tolist() == [12.5, 7, 0.25]
    assert read.column(2) == ['3" pipe, bent', "", "ok"]


def test_rows_carry_their_line_numbers_and_can_be_read_twice():
    read = table('Title\n\na,b\n1,"two\nlines"\n\n2,x\n')
    assert list(read) == list(read) == [(4, ["1", "two\nlines"]), (7, ["2", "x"])]


def test_encoding_can_be_overruled():
    data = "fault,x\nизнос,1\n".encode("cp1251")
    read = table(data, encoding="cp1251")
    assert read.column(0) == ["износ"]
    assert "cp1252" in table(SAVED["Windows"]).notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,note,b\n1,ok,2\n3,leak, large,4\n5,ok,6\n", "row 3 has 4 cells"),
        ("a,note,b\n1,ok,\n3,leak, large,\n", "row 3 has 4 cells"),
        ("note,b\nleak, large,seal\nnoise,gear\n", "row 2 has 3 cells"),
        ("note,b\nleak, large,seal\n", "row 2 has 3 cells"),
        ("a,note,b\n1,ok,\n3,4\n", "row 3 has only 2"),
        ('a,note\n1,"open\n2,x\n', "row 2: a quoted cell"),
        ("a,b\n1,x\0\n", "row 2 holds a NUL"),
        ('{"a": 1}\n{"a": \n', "row 2 is not a JSON object"),
        ("", "is empty"),
        (b"PK\x03\x04 cut off", "cannot be read as a spreadsheet"),
        (",".join(f"c{n}" for n in range(5001)) + "\n1,2\n", "the limit is 5,000"),
    ],
    ids=lambda value: value[:24],
)
def test_a_broken_table_is_refused_with_its_row(text, message):
    with pytest.raises(InputError, match=message):
        table(text)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("x;y\n1;a\nn/a;b\n-;c\n", {}, [1, np.nan, np.nan]),
        ("x;y\n1,234;a\n12,5;b\n", {}, [1.234, 12.5]),
        ("x;y\n1,234;0,5\n", {}, [1.234]),
        ("x;y\n1.234;a\n1.234,5;b\n", {}, [1234, 1234.5]),
        ('x,y\n"1,234",a\n"1,234.5",b\n', {}, [1234, 1234.5]),
        ("x,y\n1.234,a\n−2e3,b\n+1 234,c\n", {}, [1.234, -2000, 1234]),
        ('x,y\n"1,234",a\n', {"decimal": "."}, [1234]),
        ('x,y\n"1,234",a\n', {"decimal": ","}, [1.234]),
        ('{"x": 1.234}\n{"x": "2,500"}\n', {"decimal": ","}, [1.234, 2.5]),
    ],
)
def test_numbers(text, options, expected):
    np.testing.assert_array_equal(table(text, **options).numbers("x"), expected)


@pytest.mark.parametrize(
    "text", ['x,y\n980,a\n"1,234",b\n', 'x,y\n1.5,a\n"1,234",b\n', "x;y\n980;a\n1.234;0,5\n"]
)
def test_an_ambiguous_number_names_the_option_that_settles_it(text):
    with pytest.raises(InputError, match=r"row 3, column 'x'.*ambiguous.*--decimal"):
        table(text).numbers("x")


@pytest.mark.parametrize(
    "cell",
    [
        *("2025-04-30", "2025/4/30", "30.04.2025", "30/04/25", "4/30/2025", "20250430", "45777"),
        *("30 Apr 2025", "April 30, 2025", "30-Apr-25", "2025-04-30T02:00:00+02:00"),
        "4/30/2025 12:00 AM",
    ],
)
def test_date_spellings(cell):
    assert table(f"date;y\n{cell};a\n-;b\n").dates("date") == [datetime(2025, 4, 30), None]


def test_an_ambiguous_date_is_settled_by_another_row_or_an_option():
    alone = "date,y\n03/04/2025,a\n"
    with pytest.raises(InputError, match=r"row 2, column 'date'.*ambiguous.*--date-order"):
        table(alone).dates(0)
    assert table(alone, date_order="mdy").dates(0)[0].month == 3
    assert table(alone + "13/04/2025,b\n").dates(0)[0].month == 4
    with pytest.raises(InputError, match=r"row 4.*not a date in the order dmy"):
        table(alone + "13/04/2025,b\n04/13/2025,c\n").dates(0)


@pytest.mark.parametrize("cell", ["April 2025", "yesterday", "2025-02-30", "12", "1.2.3"])
def test_an_incomplete_date_is_not_filled_in(cell):
    with pytest.raises(InputError, match="not a date"):
        table(f"date,y\n{cell},a\n").dates(0)


def test_a_sheet_is_never_guessed():
    data = workbook(Old=[["fault"], ["wear"]], New=[["fault", "date"], ["leak", date(2025, 3, 4)]])
    with pytest.raises(InputError, match=r"'Old', 'New'.*--sheet"):
        table(data)
    assert list(table(data, sheet="new")) == [(2, ["leak", "2025-03-04"])]


def test_a_stray_cell_in_the_far_corner_is_refused_before_the_sheet_is_allocated():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "fault", "x"
    book.save(stream := io.BytesIO())
    with pytest.raises(InputError, match="stray cells"):
        table(stream.getvalue())


def test_written_text_stays_text_in_a_spreadsheet(tmp_path):
    path = tmp_path / "t.csv"
    write_csv(path, ["=a", "b"], [["=1+1", -2.5], ["@x", "-1"], ["a;=1", None]])
    text = path.read_text("utf-8-sig")
    rows = [["'=a", "b"], ["'=1+1", "-2.5"], ["'@x", "'-1"], ["a;=1", ""]]
    assert list(csv.reader(text.splitlines())) == rows
    assert '"a;=1"' in text
