"""Cleaning up causes in the browser."""

import re
from html import unescape

import cbr
from casebase.model import Case, Evidence, Repair


def values(page, name):
    return [unescape(each) for each in re.findall(f'name="{name}" value="([^"]*)"', page)]


def test_spellings_are_merged_and_causes_accepted(serve, tmp_path):
    orders = [
        Case(Evidence(text=f"{words} bay {at}"), cause, (Repair(repair),), meta={"cost": "60"})
        for words, repair, causes in (
            ("brg rumbling", "repl brg", ("BRG FAIL", "Bearing failure", "")),
            ("hose spraying", "repl hose", ("Hose burst", "burst hose")),
        )
        for cause in causes
        for at in range(6)
    ]
    with cbr.open(tmp_path / "orders.db", create=True) as base:
        base.import_cases(orders, "orders")
    web = serve(tmp_path / "orders.db")
    page = web.get("/maintain/spellings").text
    form = {name: values(page, name) for name in ("field", "name", "into")}
    form["into"][form["name"].index("burst hose")] = ""
    web.post("/maintain/spellings", data=form, follow_redirects=True).raise_for_status()
    assert set(web.get("/api/diagnoses").json()) == {"Bearing failure", "Hose burst", "burst hose"}

    answer = web.post("/diagnose", data={"text": "brg rumbling bay 1"}, follow_redirects=True).text
    assert "no cause on record" in answer
    assert "Typically a cost of 60 (12 orders)" in answer
    assert "no cause" in web.get("/cases/13").text

    ticked = values(web.get("/maintain/causes").text, "ticked")
    assert sorted(ticked) == [f"{at} Bearing failure" for at in range(13, 19)]
    assert web.post("/maintain/causes", data={"ticked": ["13 Hose burst"]}).status_code == 409
    assert web.post("/maintain/causes").status_code == 400
    web.post("/maintain/causes", data={"ticked": ticked[:2]}, follow_redirects=True)
    assert web.get("/api/diagnoses").json()["Bearing failure"] == 14
