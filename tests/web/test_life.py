"""Remaining life on the pages and in the API."""

from tests.life.test_life import FLEET, RISING, life


def test_readings_are_imported_and_lives_shown(web):
    page = web.post("/life/readings", files={"table": ("r.csv", RISING.replace("P-1", "F-9"))})
    assert "Added 5 readings of 1 machine" in page.text
    table = {"table": ("r.csv", FLEET + life("<b>", 200, "", 170))}
    assert web.post("/api/readings", files=table).json()["ended"] == 5
    [said] = web.get("/api/life", params={"machine": "<b>", "until": "500"}).json()
    assert (said["basis"], said["chance"]) == ("histories", 0.05)
    page = web.get("/machines/show", params={"machine": "<b>", "until": "500"}).text
    assert "Chance of lasting another 500 h: 5% or less" in page and "likest lives" in page
    assert "trip due 2025-05" in web.get("/plant").text
    page = web.get("/machines/show?machine=M1").text
    assert "failed; not measured since" in page and "imported at age 190 h" in page
    assert "5% or less" in web.get("/life?until=2026-01-01").text
    assert web.get("/life?longer=soon").status_code == 400
    for machine in ("<b>", "F-9"):
        assert "80% range" in web.get("/api/life/plot", params={"machine": machine}).text
    asked = {"machine": "F-9", "velocity (mm/s)": "4.1", "date": "2025-05-20"}
    assert "Time to the trip limit" in web.post("/diagnose", data=asked, follow_redirects=True).text
