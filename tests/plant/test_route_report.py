import base64
import csv
import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from casebase.model import Attachment, Evidence, RecordingFile
from cbr.answer import Answer, FoundFault
from cbr.engine import route_text
from cbr.engine.route_visits import Visit
from cbr.features.place import Place
from cbr.healthy import Healthy

UNIT = "--set", "unit=m/s2"
ODD = "=1+<b>x"


@pytest.fixture
def february(cli, history, record):
    """P-10 was unbalanced and now has a spalled race; P-101 is sound; F-201's file is broken."""
    record("2025-01-01/P-10_DE_H.wav", "unbalance", 23)
    cli("route", history, "2025-01-01", *UNIT)
    record("2025-02-01/P-10_DE_H.wav", "outer race", 22)
    record("2025-02-01/P-101_DE.wav", "healthy", 21)
    record(f"2025-02-01/{ODD}_DE_H.wav", "unbalance", 23)
    Path("2025-02-01/F-201_DE.wav").write_text("broken")

    def report(name, *more):
        cli("route", history, "2025-02-01", *UNIT, "--report", name, *more, fails=True)
        return Path(name)

    return report


@pytest.mark.parametrize("keep", ["--no-keep", "--keep"])
def test_the_change_is_against_the_previous_visit(february, keep):
    with february("month.csv", keep).open(encoding="utf-8-sig") as file:
        rows = {row["Machine"]: row for row in csv.DictReader(file)}
    pump = rows["P-10"]
    before, now = map(float, re.match(r"(\S+) → (\S+) mm/s", pump["Change"]).groups())
    assert before > 2 * now and now == pytest.approx(float(pump["mm/s"]), abs=0.06)
    assert pump["Change"].endswith("new: outer race; gone: unbalance")
    assert pump["Last visit"] == "2025-01-01" and "outer race" in pump["Action"].lower()
    assert rows["P-101"]["Last visit"] == "2024-09-01"  # a case
    assert rows[f"'{ODD}"]["Change"] == "first visit"
    assert (rows["F-201"]["Priority"], rows["F-201"]["Action"]) == ("retake", "Measure again.")


def test_the_page_has_plots_for_the_machines_that_need_attention(february):
    page = february("month.html").read_text("utf-8")
    overview, *sheets = page.split('<section class="page"')
    assert "F-201_DE.wav" in overview and "ISO 20816-3" in overview
    assert "<b>" not in page and not re.search(r'(src|href)="(?!data:|#)', page)
    [pump] = [each for each in sheets if "<h2>P-10:" in each]
    assert len(sheets) == 2
    captions = " ".join(re.findall("<figcaption>(.*?)<", pump))
    for plot in ("Levels", "Spectrum at DE", "Envelope spectrum", "Trend of", "Spectra over time"):
        assert plot in captions
    assert re.search(r"\d \(p-101, 2024-0[258]-01", pump)  # the cases of outer races
    drawn = "".join(base64.b64decode(each).decode() for each in re.findall('base64,(.*?)"', page))
    assert min(map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", drawn))) >= 7


def test_the_workbook_keeps_text_as_text_and_numbers_as_numbers(february):
    book = openpyxl.load_workbook(february("month.xlsx"))
    header, *rows = book["Machines"].rows
    [odd] = [
        dict(zip((c.value for c in header), row, strict=True))
        for row in rows
        if row[1].value == ODD
    ]
    assert (odd["Machine"].data_type, odd["mm/s"].data_type) == ("s", "n")
    assert odd["Date"].value == datetime(2025, 2, 1)
    header, *levels = book["Levels"].values
    assert len(levels) == 3
    [pump] = [dict(zip(header, row, strict=True)) for row in levels if row[0] == "P-10"]
    assert 0 <= pump["1× (mm/s)"] < pump["mm/s"] < pump["Alarm"] == 4.5
    assert book["Machines"].print_title_rows == "$1:$1"
    assert "F-201_DE.wav" in book["Notes"]["B2"].value


def test_a_report_replaces_neither_the_base_nor_a_reading(cli, history, write_spectrum):
    Path("r.csv").write_text(f"machine,spectrum\nP-10,{write_spectrum('s.csv', {1: 2.0})}")
    Path("link.html").symlink_to(history)
    before = [Path(name).read_bytes() for name in ("r.csv", "s.csv", history)]
    for name in ("r.csv", "s.csv", "link.html", "month.pdf", "none/month.html"):
        assert name in cli("route", history, "r.csv", "--no-keep", "--report", name, fails=True).err
    assert [Path(name).read_bytes() for name in ("r.csv", "s.csv")] == before[:2]
    assert Path(history).read_bytes().startswith(b"SQLite")


def test_no_fault_is_new_on_the_word_of_an_overall_level(cli, history):
    rows = "machine,point,date,velocity (mm/s)\nP-101,DE,2025-01-01,0.3\nP-101,DE,2025-02-01,9\n"
    Path("levels.csv").write_text(rows)
    for level, fault in ((0.3, "healthy"), (8, "unbalance"), (9.5, "rub")):
        cli("add", history, "--set", f"velocity (mm/s)={level}", "--diagnosis", fault)
    cli("route", history, "levels.csv", "--report", "month.csv")
    with Path("month.csv").open(encoding="utf-8-sig") as file:
        [row] = csv.DictReader(file)
    assert row["Change"] == "0.3 → 9.0 mm/s; zone A → D"


def test_a_clear_line_is_named_though_no_case_is_like_it_and_a_guess_hides_no_alarm():
    places = (Place("PDE", fault_lines={"outer race": 22.0, "inner race": 9.0}),)
    evidence = Evidence(recording=RecordingFile(Attachment.from_bytes("a.wav", b"")))
    unknown = Answer(None, "unknown", "", "same machine")
    visit = Visit([], [], [], evidence, places, unknown, "watch", 1)
    assert route_text.findings(visit, Healthy()).endswith("a clear outer race line at PDE (22 dB)")
    guess = replace(unknown, status="uncertain", findings=[FoundFault("belt", 0.5, urgency="plan")])
    steps = route_text.actions(replace(visit, answer=guess, priority="alarm"), Healthy())
    assert steps[0].startswith("Over the alarm limit") and "belt" in steps[1]
