import re

import pytest

import cbr
from cbr.web.accounts import Accounts
from tests.web.in_browser import PHONE, is_drawn, open_section, press, see, upload

pytestmark = pytest.mark.full


def test_from_an_empty_base_to_prune_and_undo(page, serve_command, history_table, tmp_path):
    cbr.open(tmp_path / "new.db", create=True).close()
    page.goto(serve_command(tmp_path / "new.db"))
    see(page, "This case base is empty")

    press(page, "Import a spreadsheet")
    table = history_table.replace(b"diagnosis,repair", b"Befund,Arbeit")
    page.get_by_label("Table").set_input_files(upload("history.csv", table))
    press(page, "Preview")
    see(page, "has no diagnosis column")
    page.get_by_label("Use Befund as").select_option("diagnosis")
    page.get_by_label("Use Arbeit as").select_option("repair")
    press(page, "Update the preview")
    press(page, "Import 36 rows")
    see(page, "Added 36 cases")

    press(page, "Diagnose")
    page.get_by_label("temperature").fill("50")
    page.keyboard.press("Enter")
    see(page, "Uncertain: possibly")
    press(page, "What to check next")
    page.get_by_role("textbox", name="pressure").fill("8")
    press(page, "Answer again")
    see(page, "Likely fault: cavitation")
    see(page, "Clean strainer")
    assert is_drawn(page)

    open_section(page, "Diagnose")
    page.get_by_label("Symptom").fill("smoke from coupling guard")
    page.get_by_label("Fault codes").fill("E777")
    press(page, "Diagnose")
    page.wait_for_url("**/queries/q3")
    link, before = page.url, page.locator("h1").inner_text()
    assert "worn coupling" not in before

    open_section(page, "Work")
    press(page, "Confirm q3")
    assert "cavitation" in page.get_by_label("Diagnosis", exact=True).first.evaluate(
        "e => e.list.innerHTML"
    )
    page.get_by_label("Diagnosis", exact=True).first.fill("worn coupling")
    page.get_by_label("Repair", exact=True).first.fill("Replace insert")
    page.get_by_label("Yes").first.check()
    press(page, "Record the finding")
    see(page, "Found to be")
    press(page, "Ask again")
    page.wait_for_url("**/queries/q4")
    assert "worn coupling" in page.locator("h1").inner_text()
    see(page, "Replace insert")
    page.goto(link)
    assert page.locator("h1").inner_text() == before

    open_section(page, "Maintain")
    see(page, "Map of the cases")
    assert is_drawn(page)
    press(page, "Prune")
    press(page, "Preview")
    press(page, r"Retire these \d+ cases")
    see(page, "The cases were retired")
    assert active_cases(tmp_path / "new.db") < 37
    press(page, "Undo")
    see(page, "The change was taken back")
    assert active_cases(tmp_path / "new.db") == 37


def active_cases(path):
    with cbr.open(path) as base:
        return len(list(base.cases()))


def test_a_recording_on_a_phone_plays_and_prints_on_one_page(page, web, wav):
    for hertz in (100, 104, 108, 900, 920):
        case = {"diagnosis": "hum" if hertz < 500 else "whine", "repair": "Tighten", "rpm": 1500}
        web.post("/api/cases", data=case, files={"recording": ("a.wav", wav(hertz))})
    page.set_viewport_size(PHONE)
    page.goto(str(web.base_url.join("diagnose")))
    page.get_by_label("Shaft speed").fill("fast")
    dropped = page.evaluate_handle(
        """bytes => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "new.wav"));
            return transfer;
        }""",
        list(wav(102)),
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
    press(page, "Diagnose")
    assert "'fast'" in page.get_by_role("alert").inner_text()
    page.get_by_label("Shaft speed").fill("1500")  # the file is still chosen
    press(page, "Diagnose")
    see(page, "new.wav")
    assert is_drawn(page)
    playing = "audio => audio.play().then(() => audio.duration)"
    page.get_by_text("Why it is close").first.click()  # browsers play only after a gesture
    assert page.get_by_label("Listen to new.wav").first.evaluate(playing) == pytest.approx(1)
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="Letter"))) == 1

    for path in ("queries/q1", "queries", "cases", "cases/37", "cases/1/edit", "maintain/history"):
        page.goto(f"{web.base_url.join(path)}")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path


def test_a_table_is_imported_with_its_folder(page, web, wav, tmp_path):
    for name, hertz in (("a", 100), ("b", 900)):
        (tmp_path / "round" / name).mkdir(parents=True)
        (tmp_path / "round" / name / "1.wav").write_bytes(wav(hertz))
    page.goto(str(web.base_url.join("import")))
    table = b"diagnosis,recording\nhum,a/1.wav\nwhine,b/1.wav\n"
    page.get_by_label("Table").set_input_files(upload("round.csv", table))
    page.get_by_label("whole folder").set_input_files(tmp_path / "round")
    press(page, "Preview")
    press(page, "Import 2 rows")
    see(page, "Added 2 cases")
    assert web.get("/api/cases/38/files/recording").content == wav(900)


def test_two_signed_in_editors_do_not_overwrite_each_other(page, serve, plant):
    Accounts(plant).add("Ana", "technician", "correct horse")
    address = str(serve(plant).base_url.join("cases/1/edit"))
    page.goto(address)
    page.get_by_label("Name").fill("Ana")
    page.keyboard.press("Tab")
    page.keyboard.type("correct horse\n")
    page.get_by_label("Notes").fill("typed slowly")
    other = page.context.new_page()
    other.goto(address)
    other.get_by_label("Notes").fill("typed quickly")
    press(other, "Save")
    see(other, "Notes: .* typed quickly")
    assert "Ana" in other.locator(".timeline li").first.inner_text()
    press(page, "Save")
    assert "changed by someone else" in page.get_by_role("alert").inner_text()
    assert page.get_by_label("Notes").input_value() == "typed slowly"
