"""Filling a base from the browser, and taking copies of it."""

import io
import re
import sqlite3
import tempfile
import threading
import zipfile
from contextlib import closing
from html.parser import HTMLParser
from itertools import islice

import httpx
import pytest
import xlsxwriter

import cbr
from cbr.engine import starter
from cbr.web.accounts import Accounts
from tests.web.in_browser import PHONE, press, see, upload

ORDERS = """WO #,Asset,Reported,Description,Operator says,Cause,Action Taken,Total Cost
1,P-1,03/04/2025,brg noisy,rumbles,Bearing failure,repl brg,$10.00
2,P-2,05/04/2025,seal drips,wet floor,Seal leak,repl seal,$20.00
3,P-2,06/04/2025,seal drips again,puddle,OTHER,repl seal,$30.00
"""
DATED = ORDERS.replace("03/04", "23/04")


class Form(HTMLParser):
    """What a browser would send from a page, untouched."""

    def __init__(self, page):
        super().__init__()
        self.page, self.sent = page, {}
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        has = dict(attributes)
        if tag == "select":
            self._name = has["name"]
        elif tag == "option" and "selected" in has:
            self.sent.setdefault(self._name, []).append(has["value"])
        elif tag == "input" and (has.get("type") in (None, "hidden") or "checked" in has):
            self.sent.setdefault(has["name"], []).append(has["value"])

    @property
    def uses(self):
        return dict(zip(self.sent["column"], self.sent["target"], strict=True))


class Upload:
    def __init__(self, web, table, name="t.csv", files=()):
        parts = [("table", (name, table)), *(("files", each) for each in files)]
        self.web, self.address = web, web.post("/import", files=parts).headers["Location"]
        self.look()

    def look(self):
        while "data-working" in (page := self.web.get(self.address).raise_for_status().text):
            pass
        self.form = Form(page)
        assert not re.search(r"`cbr |\s--[a-z]", page), "a page names no command or option"
        return page

    def send(self, run=False, use=None, files=None, **answers):
        sent = self.form.sent | answers
        if use:
            sent["target"] = list((self.form.uses | use).values())
        self.web.post(self.address, params={"run": run}, data=sent, files=files)
        return self.look()


@pytest.fixture
def new(serve, tmp_path):
    cbr.open(tmp_path / "new.db", create=True).close()
    return serve(tmp_path / "new.db")


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def test_serve_new_begins_a_base_and_keeps_one_that_is_there(serve_command, plant, tmp_path):
    for path, total in ((tmp_path / "new.db", 0), (plant, 36)):
        address = serve_command(path, "--new")
        assert httpx.get(f"{address}/api/cases", trust_env=False).json()["total"] == total
        cbr.open(path).close()


def test_a_refused_start_leaves_no_file_and_harms_none(cli, web, tmp_path):
    path, taken = tmp_path / "new.db", web.base_url.port
    for options in (("--port", taken), ("--allow-host", "a.example"), ("--certificate", "no.pem")):
        cli("serve", path, "--new", *options, fails=True)
        assert not list(tmp_path.glob("new.db*"))
    path.write_text("my notes")
    assert "not a case base" in cli("serve", path, "--new", fails=True).err
    assert path.read_text() == "my notes"


def test_the_steps_that_are_left_stay_on_offer(new):
    assert new.get("/api/start").json() == ["import", "machines", "starter"]
    page = Upload(new, DATED).send(run=True)
    assert "list your machines; add the starter library." in page
    new.post("/api/machines/import", files={"table": ("m.csv", "machine,rpm\nP-1,1480\n")})
    assert new.get("/api/start").json() == ["starter"]
    assert "Add the starter library" in new.get("/start").text


def test_the_starter_library_shows_its_progress_and_is_added_once(new, monkeypatch):
    may_end, few = threading.Event(), list(islice(starter.textbook_cases(), 2))

    def slowly():
        assert may_end.wait(100)
        return few

    monkeypatch.setattr(starter, "textbook_cases", slowly)
    for _ in range(2):
        address = new.post("/import/starter", headers={"X-Inline": "1"}).json()["go"]
    assert "data-working" in new.get(address).text
    may_end.set()
    assert "is in the base" in new.post("/import/starter", follow_redirects=True).text
    assert len(new.get("/api/history").json()) == 1
    new.post("/api/undo")
    assert "is in the base" not in new.get(address).text
    assert new.post("/api/starter").json() == {"added": 2}


def test_guesses_are_preselected_and_need_no_choice(new):
    table = "Fault,Fix,pressure,Comment\nleak,new seal,2,wet\nrub,align,5,hot\n"
    draft = Upload(new, table)
    assert list(draft.form.uses.values()) == ["diagnosis", "repair", "measurement", "notes"]
    assert "Added 2 cases" in draft.send(run=True)
    case = new.get("/api/cases/1").json()
    assert (case["diagnosis"], case["repair"], case["notes"]) == ("leak", "new seal", "wet")


def test_hints_speak_of_the_page(new):
    rows = (f"{at},{'ab'[at % 2]},{'xy'[at % 2]},$4.50,7,align" for at in range(1, 31))
    draft = Upload(new, "\n".join(["row,Befund,batch,paid,cost,Arbeit", *rows]))
    assert "choose the one that holds the cause" in draft.form.page
    page = draft.send(use={"Befund": "diagnosis"})
    assert "To compare it, use it as a measurement." in page
    assert "choose “Keep only” for it" in page
    assert (draft.form.uses["row"], draft.form.uses["cost"]) == ("ignore", "cost")
    assert "Added 30 cases" in draft.send(run=True, use={"batch": "ignore"})


def test_a_script_gets_the_guesses_only_if_it_asks(new):
    files = {"table": ("t.csv", "Fault,pressure\nleak,2\n")}
    assert new.post("/api/import", files=files).status_code == 400
    assert new.post("/api/import?guess=true", files=files).json()["added"] == 1


def test_only_what_is_open_is_asked_and_then_remembered(new):
    draft = Upload(new, ORDERS)
    assert "How are the dates written?" in draft.form.page
    assert draft.form.uses["Cause"] == "diagnosis"
    assert "without a cause" in draft.send(date_order="dmy", use={"Operator says": "text"})
    assert "Added 3 cases" in draft.send(run=True)
    case = new.get("/api/cases/1").json()
    assert (case["text"], case["date"][:10]) == ("brg noisy; rumbles", "2025-04-03")

    later = Upload(new, ORDERS + "4,P-1,07/05/2025,hot,smells,Rub,align,$5.00\n")
    assert later.form.uses["Operator says"] == "text"
    assert "as last time" in later.form.page
    assert "Added 1 case<" in later.send(run=True)
    forgotten = Upload(new, DATED)
    forgotten.send(fresh="true")
    assert forgotten.form.uses["Operator says"] == "ignore"


@pytest.mark.parametrize(
    ("table", "chosen"),
    [
        (DATED.replace("Operator says", "Root Cause"), "Root Cause"),
        ("Fault,Label,pressure\nleak,rumbles,2\n", "Label"),
    ],
)
def test_two_likely_causes_are_a_question(new, table, chosen):
    draft = Upload(new, table)
    assert "Which column is the diagnosis?" in draft.form.page
    draft.send(diagnosis_column=chosen)
    draft.send(run=True)
    assert new.get("/api/cases/1").json()["diagnosis"] == "rumbles"


def test_the_sheet_and_the_decimal_mark_are_questions(new):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for name in ("north", "south"):
            sheet = book.add_worksheet(name)
            sheet.write_column(0, 0, ["diagnosis", name])
            sheet.write_column(0, 1, ["pressure", 2])
    draft = Upload(new, content.getvalue(), "t.xlsx")
    assert "Which sheet" in draft.form.page
    draft.send(sheet="south")
    draft.send(run=True)
    draft = Upload(new, 'diagnosis,flow\nleak,"1,480"\n')
    assert "Which is the decimal mark?" in draft.form.page
    draft.send(decimal=".")
    draft.send(run=True)
    assert new.get("/api/cases/1").json()["diagnosis"] == "south"
    assert new.get("/api/cases/2").json()["measurements"] == {"flow": 1480}


def test_a_correction_that_moves_another_column_is_shown_first(new):
    draft = Upload(new, DATED.replace("Operator says", "Failure Mode"))
    assert "Added" not in draft.send(run=True, use={"Cause": "ignore"})
    assert draft.form.uses["Failure Mode"] == "diagnosis"


def test_an_update_shows_its_conflicts_first(new):
    Upload(new, DATED).send(run=True)
    new.patch("/api/cases/1?revision=1", json={"diagnosis": "dry bearing"}).raise_for_status()
    changed = DATED.replace("Bearing failure", "Bearing worn").replace("OTHER", "Seal leak")
    draft = Upload(new, changed)
    assert "Some rows differ" in draft.form.page
    page = draft.send(update="true")
    assert all(each in page for each in ("1 cell was changed both", "dry bearing", "Bearing worn"))
    assert "1 updated" in draft.send(run=True)
    assert new.get("/api/diagnoses").json() == {"Seal leak": 2, "dry bearing": 1}


def test_a_table_that_numbers_its_own_rows_adds_them(new):
    Upload(new, "id,diagnosis,codes\n1,leak,A\n").send(run=True)
    draft = Upload(new, "id,diagnosis,codes\n1,rub,B\n")
    draft.send(update="own ids")
    assert "Added 1 case" in draft.send(run=True)


def test_sending_the_import_twice_imports_once(new):
    draft = Upload(new, DATED)
    form = draft.form
    draft.send(run=True)
    draft.form = form
    assert "Added 3 cases" in draft.send(run=True)
    assert len(new.get("/api/history").json()) == 1


def test_an_inspection_gets_its_missing_files_in_the_preview(new, wav):
    spectrum = "frequency (Hz),ch1 (g rms)\n" + "".join(f"{f},0.0{f % 7 + 1}\n" for f in range(400))
    table = (
        "inspection,machine,point,direction,recording,spectrum,diagnosis\n"
        "may,P-1,MDE,H,a/1.wav,,rub\nmay,P-1,PDE,H,,b/1.csv,\n"
    )
    draft = Upload(new, table)
    assert "was not uploaded. Add the files below" in draft.form.page
    draft.send(files={"files": ("may.zip", zipped({"a/1.wav": wav(100), "b/1.csv": spectrum}))})
    assert "Added 1 case" in draft.send(run=True)
    assert len(new.get("/api/cases/1").json()["rows"]) == 2


@pytest.mark.parametrize(
    ("content", "mend"),
    [
        (b"PK not a zip", "cannot be read as a zip file"),
        (zipped({"a.wav": "x"}), "holds no table"),
        (zipped({"a.csv": "x", "b.csv": "y"}), "several tables"),
    ],
)
def test_a_zip_without_one_table_is_refused(new, content, mend):
    assert mend in new.post("/api/import", files={"table": ("t.zip", content)}).json()["detail"]


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_an_export_imports_again(web, new, wav, format):
    files = {"recording": ("a.wav", wav(100))}
    web.post("/api/cases", data={"diagnosis": "hum", "codes": "0042"}, files=files)
    web.post("/api/machines/import", files={"table": ("m.csv", "machine,rpm\nP-1,1480\n")})
    reply = web.get("/api/export", params={"format": format})
    assert reply.headers["Content-Disposition"].endswith(f'-{format}.zip"')
    assert "Added 37 cases" in Upload(new, reply.content, "plant.zip").send(run=True)
    assert new.get("/api/cases/37/files/recording").content == wav(100)
    assert new.get("/api/cases/37").json()["codes"] == ["0042"]
    assert "machines" not in new.get("/api/start").json()


def test_copies_are_for_maintainers_and_leave_nothing_behind(
    serve, plant, tmp_path, monkeypatch, wait_for
):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    accounts, tokens = Accounts(plant), {}
    for role in ("technician", "maintainer"):
        accounts.add(f"the-{role}", role, None)
        tokens[role] = {"Authorization": f"Bearer {accounts.new_token(f'the-{role}')}"}
    plant.chmod(0o444)
    web = serve(plant)
    for address in ("/api/export", "/api/backup"):
        assert web.get(address, headers=tokens["technician"]).status_code == 403
        copy = web.get(address, headers=tokens["maintainer"]).raise_for_status().content
    assert "Download a backup" in web.get("/maintain/data", headers=tokens["maintainer"]).text
    assert b"the-maintainer" not in copy
    assert bytes(tmp_path.parent) not in copy
    wait_for(lambda: not list(scratch.iterdir()))  # it goes just after the last byte
    (tmp_path / "copy.db").write_bytes(copy)
    with closing(sqlite3.connect(tmp_path / "copy.db")) as db:
        assert db.execute("SELECT count(*) FROM cases").fetchone() == (36,)


@pytest.mark.full
def test_a_new_app_imports_work_orders_and_gives_a_backup(page, new):
    page.set_viewport_size(PHONE)
    page.goto(str(new.base_url))
    press(page, "Import a spreadsheet")
    page.get_by_label("Table").set_input_files(upload("orders.csv", ORDERS.encode()))
    press(page, "Preview")
    page.get_by_label("Day first").check()
    press(page, "Update the preview")
    press(page, "Import 3 rows")
    see(page, "Added 3 cases")
    page.goto(str(new.base_url.join("maintain/data")))
    with page.expect_download() as download:
        press(page, "Download a backup")
    with cbr.open(download.value.path()) as copy:
        assert len(list(copy.cases())) == 3
