"""The pages and the API of an investigation."""

import pytest

from tests.web.in_browser import PHONE, open_section, press, see, upload


def case_of(web, query="q1"):
    return web.get(f"/api/work/{query}").json()["case"]


def record(web, **form):
    case = case_of(web)
    address = "/queries/q1/confirm" + (f"?revision={case['revision']}" if case else "")
    return web.post(address, data=form, follow_redirects=True)


def attempts(finding):
    return [(each["repair"], each["outcome"]) for each in finding["repairs"]]


def test_the_form_corrects_what_it_shows_and_says_when_nothing_changed(web):
    web.post("/diagnose", data={"codes": "E101"})
    first = {"diagnosis": "seal leak", "severity": "bad", "component": "seal", "notes": "wet"}
    record(web, **first, repair="Glue", outcome="fixed")
    shown = first | {"earlier_repair_1": "Glue", "earlier_outcome_1": "fixed"}
    shown |= {"repair": "", "outcome": ""}
    assert "Nothing was changed" in record(web, **shown).text
    record(web, **shown | {"component": "", "notes": "", "earlier_outcome_1": ""})
    case = case_of(web)
    assert (case["component"], case["notes"], attempts(case)) == (None, None, [("Glue", None)])
    record(web, **shown | {"diagnosis": "cavitation", "earlier_repair_1": ""})
    case = case_of(web)
    assert (case["diagnosis"], case["severity"], attempts(case)) == ("cavitation", None, [])


def test_yes_without_a_repair_never_turns_a_failed_one_into_the_fix(web):
    web.post("/diagnose", data={"codes": "E101"})
    page = record(web, diagnosis="seal leak", repair="Replace seal", outcome="not-fixed").text
    assert "No other repair is on record" in page and "Repairs, best first" not in page
    assert "the repair did not work" in web.get("/queries").text
    shown = {"diagnosis": "seal leak", "earlier_repair_1": "Replace seal"}
    shown |= {"earlier_outcome_1": "not-fixed", "outcome": "fixed"}
    assert "Say which repair worked" in record(web, **shown, repair="").text
    record(web, **shown, repair="Replace seal")
    assert attempts(case_of(web)) == [("Replace seal", "not-fixed"), ("Replace seal", "fixed")]
    assert web.get("/api/work").json() == []


def test_a_mistyped_diagnosis_is_asked_about(web):
    web.post("/diagnose", data={"codes": "E101"})
    assert "Did you mean" in record(web, diagnosis="seal leek").text
    assert web.post("/api/queries/q1/confirm", json={"diagnosis": "seal leek"}).status_code == 400
    assert "no other case has" in record(web, diagnosis="seal leek", _new="yes").text


def test_the_api_records_several_findings_and_closes_and_reopens(web):
    web.post("/api/diagnose", json={"codes": "E101 E204", "machine": "P-1"})
    found = [{"diagnosis": "seal leak", "severity": "bad"}, {"diagnosis": "cavitation"}]
    case = web.post("/api/queries/q1/confirm", json={"findings": found}).json()
    one = {"diagnosis": "cavitation", "repair": "Vent", "outcome": "not-fixed"}
    web.post(f"/api/queries/q1/confirm?revision={case['revision']}", json=one)
    work = web.get("/api/work/q1").json()
    assert (work["stage"], work["case"]["severity"]) == ("failed", "bad")
    left = {each["diagnosis"]: each["repairs"][0]["repair"] for each in work["to_try"]}
    assert left == {"seal leak": "Replace seal", "cavitation": "Clean strainer"}
    assert [len(web.get(f"/api/work?machine={m}").json()) for m in ("p-1", "P-2")] == [1, 0]
    assert web.post("/api/work/q1/close", json={"why": "sold"}).json()["closed"]["why"] == "sold"
    assert web.get("/api/work").json() == []
    assert web.post("/api/work/q1/reopen").json()["open"]


def test_a_form_sent_twice_is_one_piece_of_work(web):
    for _ in range(2):
        web.post("/diagnose", data={"codes": "E101", "machine": "P-1"})
    assert [len(each["queries"]) for each in web.get("/api/work").json()] == [2]


def test_a_correction_changes_only_the_boxes_that_were_changed(web):
    web.post("/diagnose", data={"codes": "E101 E999", "text": "drips", "machine": "P-1"})
    web.post("/diagnose?after=q1", data={"text": "hot"})
    web.post("/queries/q1/correct", data={"codes": "E101", "text": "drips", "machine": ""})
    assert web.get("/api/queries/q3").json()["given"] == {"text": "drips\nhot", "codes": "E101"}


def test_a_second_finder_sees_the_first_finding_and_their_own_typing(web):
    web.post("/diagnose", data={"codes": "E101"})
    record(web, diagnosis="seal leak", repair="Glue")
    page = web.post("/queries/q1/confirm", data={"diagnosis": "seal leak", "notes": "my note"})
    assert page.status_code == 409 and 'value="Glue"' in page.text and "my note" in page.text
    assert "confirm?revision=1" in page.text


def test_a_point_of_a_visit_can_be_renamed_or_taken_away(web):
    rows = [{"point": point, "velocity (mm/s)": 2} for point in ("DE", "NED", "XX")]
    web.post("/api/diagnose", json={"inspection": rows})
    assert 'name="row:3"' in web.get("/queries/q1/correct").text
    web.post("/queries/q1/correct", data={"row:1:point": "DE", "row:2:point": "NDE", "row:3": ""})
    assert list(web.get("/api/queries/q2").json()["given"]) == ["DE", "NDE"]


def test_the_front_page_is_the_plant_once_there_are_machines(web):
    assert web.get("/").headers["location"] == "/plant"


def test_a_long_symptom_is_shown_whole(web):
    text = "drips at the shaft " * 60 + "the end"
    assert text in web.post("/diagnose", data={"text": text}, follow_redirects=True).text


@pytest.mark.full
def test_from_the_first_report_to_the_repair_that_worked_on_a_phone(page, web, wav):
    page.set_viewport_size(PHONE)
    page.goto(f"{web.base_url}/diagnose?machine=P-1")
    page.get_by_label("Fault codes").fill("E101")
    press(page, "Diagnose")
    press(page, "Add more evidence")
    page.get_by_label("Fault codes").fill("E900")
    page.get_by_text("Other evidence").click()
    page.get_by_text("More points of this visit").click()
    for at, point in enumerate(("DE", "NDE")):
        page.get_by_label("Point", exact=True).nth(at).fill(point)
        page.get_by_label("Waveform or spectrum").nth(at).set_input_files(
            upload(f"{point}.wav", wav(50 + at))
        )
    press(page, "Diagnose")
    see(page, "E101 E900")
    press(page, "Confirm or correct")
    page.get_by_label("Diagnosis", exact=True).first.fill("seal leak")
    page.get_by_label("Repair", exact=True).first.fill("Tighten gland")
    page.get_by_label("No", exact=True).first.check()
    press(page, "Record the finding")
    see(page, "Left to try")
    open_section(page, "Work")
    press(page, "Record q1")
    page.get_by_role("button", name="Replace seal").click()
    page.get_by_role("group", name="Did the repair work?").first.get_by_label("Yes").check()
    press(page, "Record the finding")
    see(page, "Thank you")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    case = case_of(web)
    assert attempts(case) == [("Tighten gland", "not-fixed"), ("Replace seal", "fixed")]
    assert [row["point"] for row in case["rows"]] == ["DE", "NDE"]
    assert "Nothing is waiting" in web.get("/queries").text
