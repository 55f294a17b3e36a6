"""Merging names, removing duplicates, and the other jobs of a maintainer."""

import re
from html import unescape

import pytest

from tests.web.in_browser import press, see

COPIES = """id,diagnosis,repair,machine,date,codes,notes,severity
a,loose guard,Tighten,F-1,2024-06-01,G1,,
b,loose guard,Tighten,F-1,2024-06-01,G1,bolt was missing,slight
c,loose guard,Weld,F-1,2024-06-01,G1,,
d,loose guard,,F-1,2024-06-01,G1,,
"""


def add(web, table):
    web.post("/api/import", files={"table": ("t.csv", table)}).raise_for_status()


def changes(web):
    return [each["summary"] for each in web.get("/api/history").json()]


def action_of(page, start):
    return unescape(re.search(f'action="({start}[^"]*)"', page)[1])


def test_any_names_are_merged_as_previewed(web):
    names = ["seal leak", "cavitation"]
    preview = web.get("/api/merge/preview", params={"name": names}).json()
    assert [len(each["cases"]) for each in preview["names"]] == [12, 12]
    asked = {"names": names, "seen": preview["seen"]}
    refused = web.post("/api/merge", json=asked | {"into": "Dry Bearing"})
    assert "was not in the preview" in refused.json()["detail"]
    add(web, "diagnosis,codes\nrub,X\n")  # other cases may come meanwhile
    assert web.post("/api/merge", json=asked | {"into": "Seal Leak"}).json() == {"changed": 24}
    assert web.get("/api/names").json() == {"dry bearing": 12, "rub": 1, "Seal Leak": 24}


def test_a_stale_merge_is_refused(web):
    names = ["Regrease", "Replace seal"]
    page = web.get("/maintain/merge", params={"field": "repair", "name": names}).text
    assert "24 cases will have this repair" in page
    every = unescape(re.search(r'href="([^"]*)">See all 12', page)[1])
    assert web.get(every).text.count(">Regrease<") == 12
    add(web, "diagnosis,repair,codes\nrub,Regrease,X\n")
    reply = web.post(action_of(page, "/maintain/merge"), data={"name": names, "into": names[0]})
    assert reply.status_code == 409
    assert web.get("/api/names?field=repair&search=seal").json() == {"Replace seal": 12}


def test_a_merge_and_an_undo_that_are_sent_twice_happen_once(web):
    page = web.get("/maintain/merge?name=cavitation").text
    before = len(changes(web))
    for _ in range(2):
        form = {"name": "cavitation", "new": "air in pump"}
        reply = web.post(action_of(page, "/maintain/merge"), data=form, follow_redirects=True)
        assert "The names were merged" in reply.text
    undo = action_of(reply.text, "/maintain/undo")
    for _ in range(2):
        assert "was taken back" in web.post(undo, follow_redirects=True).text
    assert len(changes(web)) == before + 2
    assert web.get("/api/diagnoses").json()["cavitation"] == 12


def test_a_merge_that_changes_nothing_is_not_called_one(web):
    reply = web.post("/maintain/merge", data={"name": "cavitation", "new": "cavitation"})
    assert (reply.status_code, "nothing to merge" in reply.text) == (400, True)


def test_duplicates_go_in_one_change_and_lose_nothing_unsaid(web):
    add(web, COPIES)
    plan = web.get("/api/duplicates").json()
    [found] = plan["sets"]
    assert (found["keep"], plan["plain"]) == (38, [37, 40])
    assert {"field": "repair", "copy": "Weld", "kept": "Tighten"} in found["copies"][1]["lost"]
    page = web.get("/maintain/duplicates").text
    assert "goes with it: “Weld”" in page
    remove = {"seen": plan["seen"], "cases": [38]}
    assert web.post("/api/duplicates/remove", json=remove).status_code == 400
    for _ in range(2):
        assert web.post(action_of(page, "/maintain/duplicates")).status_code == 303
    assert changes(web)[0] == "removed 2 duplicates" != changes(web)[1]
    assert web.get("/api/diagnoses").json()["loose guard"] == 2
    web.post("/api/undo")
    assert web.get("/api/diagnoses").json()["loose guard"] == 4


def test_an_investigation_keeps_its_case(web):
    add(web, COPIES)
    web.post("/api/diagnose", json={"machine": "F-1", "date": "2024-06-01", "codes": "G1"})
    web.post("/api/queries/q1/confirm", json={"diagnosis": "loose guard"}).raise_for_status()
    plan = web.get("/api/duplicates").json()
    assert (plan["sets"][0]["copies"][-1]["id"], plan["plain"]) == (41, [37, 40])


@pytest.mark.parametrize("case", [37, 38])
def test_duplicates_that_changed_after_the_preview_stay(web, case):
    add(web, COPIES)
    seen = web.get("/api/duplicates").json()["seen"]
    web.patch(f"/api/cases/{case}?revision=1", json={"notes": "look again"}).raise_for_status()
    assert web.post("/api/duplicates/remove", json={"seen": seen}).status_code == 409
    assert web.get("/api/diagnoses").json()["loose guard"] == 4


def test_health_shows_which_case_says_what_to_the_last(web):
    rows = [f"{'rub' if at else 'wear'},M-{at},2024-07-01,Z9" for at in range(60)]
    add(web, "\n".join(["diagnosis,machine,date,codes", *rows]))
    found = web.get("/api/health/cases?kind=conflicts").json()
    first = found["groups"][0]["cases"][0]
    assert (found["total"], first["diagnosis"], first["machine"]) == (60, "wear", "M-0")
    assert "See all 60 cases" in web.get("/maintain").text
    assert "M-59" in web.get("/maintain/health/conflicts?page=2").text


def test_spellings_and_causes_are_in_the_api(web):
    add(web, "diagnosis,codes,text\ncavitaton,E204,\n,E101,drips at the shaft\n")
    [group] = web.get("/api/spellings").json()
    merges = {group["field"]: dict.fromkeys(group["counts"], group["into"])}
    assert web.post("/api/spellings", json=merges).json() == {"changed": 1}
    [order] = web.get("/api/causes").json()["cases"]
    assert web.post("/api/causes", json={"38": "cavitation"}).status_code == 409
    assert web.post("/api/causes", json={"38": order["suggested"]}).json() == {"changed": [38]}
    assert web.get("/api/cases/38").json()["diagnosis"] == "seal leak"


def test_the_sure_causes_are_accepted_together(web):
    order = ",Replace seal,E101,drips at the shaft,found seal leak,50,2"
    add(web, f"diagnosis,repair,codes,text,notes,temperature,pressure\n{order}\n,,Q,smoke,,,\n")
    assert web.post("/api/causes/sure").json() == {"changed": [37]}
    assert web.post("/maintain/causes/sure").status_code == 400


def test_the_policy_and_the_plants_words_are_kept(web):
    assert web.put("/api/retention", json={"policy": "review"}).json()["policy"] == "review"
    assert web.put("/api/retention", json={"policy": "some"}).status_code == 400
    web.post("/maintain/words", data={"phrase": "CTW", "meaning": "cooling water"})
    assert [each["phrase"] for each in web.get("/api/glossary").json()] == ["ctw"]
    assert "cooling water" in web.get("/maintain/words").text
    web.delete("/api/glossary?phrase=ctw")
    assert web.get("/api/glossary").json() == []
    before = len(changes(web))
    for _ in range(2):
        web.post("/maintain/words/healthy", data={"diagnoses": "OK\r\n\r\nno fault found"})
    assert web.get("/api/healthy").json() == ["OK", "no fault found"]
    assert len(changes(web)) == before + 1
    assert web.put("/api/healthy", json=[" "]).status_code == 400


def test_repeats_are_listed(web):
    assert web.get("/api/repeats?within=3").json() == []
    assert len(web.get("/api/repeats").json()) == 12
    assert "P-1: seal leak" in web.get("/maintain/repeats").text


@pytest.mark.full
def test_names_are_picked_across_searches_and_merged(page, web):
    page.goto(str(web.base_url.join("maintain/names")))
    page.get_by_label("cavitation").check()
    page.get_by_label("Search").fill("seal")
    page.keyboard.press("Enter")
    page.wait_for_url("**search=seal**")
    page.get_by_label("seal leak").check()
    press(page, "Preview the merge")
    page.get_by_role("radio", name="seal leak").check()
    press(page, "Merge 2 names")
    see(page, "merged cavitation into seal leak")
