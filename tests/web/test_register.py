"""The register's form saves what it says, and its other pages."""

import html
import re

import pytest

MACHINES = b"""machine,type,point,rpm,alarm,bpfo,bpfi,blades,Area
A,pump,DE,1480,4.5,3.585,5.415,,
F,fan,,1480,,,,,roof
F,,MDE,1480,,,,,
F,,FDE,1130,5.6,,,8,
"""


@pytest.fixture(autouse=True)
def registered(web):
    form = {"column": "", "target": "machine"}
    web.post("/machines/import", data=form, files={"table": ("m.csv", MACHINES)}).raise_for_status()


class Form:
    """A page's form, sent whole as a browser would."""

    def __init__(self, web, page=None, **address):
        self.web, page = web, (page or web.get("/machines/edit", params=address)).text
        self.action = html.unescape(re.search(r'method="post" action="(/machines[^"]*)"', page)[1])
        boxes = re.findall(r'<input (?:type="hidden" )?name="([^"]*)" value="([^"]*)"', page)
        self.values = {name: html.unescape(value) for name, value in boxes}

    def send(self, **typed):
        return self.web.post(self.action, data=self.values | typed)


def held(web, machine, point=0):
    entry = web.get("/api/machines/register", params={"machine": machine}).json()
    return {
        each["fact"]: (each["value"], each["origin"]) for each in entry["points"][point]["facts"]
    }


def test_an_edit_reaches_the_point_that_held_the_value(web):
    form = Form(web, machine="A")
    assert (form.values["rpm"], form.values["alarm"]) == ("1480", "4.5")
    assert "done=saved" in form.send(rpm="1490", alarm="", machine_type="").headers["location"]
    facts = held(web, "A")
    assert (facts["rpm"], facts["alarm"]) == ((1490, "machine"), (2.8, "standard"))
    assert facts["bpfo"] == (3.585, "point")
    assert web.get("/api/machines").json()[0]["machine"]["machine_type"] is None


def test_a_point_on_another_shaft_keeps_its_speed_and_says_so(web):
    assert "FDE (1130)" in Form(web, machine="F").send(rpm="1500").text
    assert [held(web, "F", at)["rpm"] for at in (0, 1)] == [(1500, "machine"), (1130, "point")]
    Form(web, machine="F").send(alarm="3", _everywhere="on", **{"meta:Area": ""})
    facts = held(web, "F", 1)
    assert (facts["alarm"], facts["rpm"][0]) == ((3, "machine"), 1130) and "meta:Area" not in facts


@pytest.mark.parametrize("address", [{"machine": "A"}, {"machine": "F", "point": "FDE"}])
def test_no_change_is_not_called_saved(web, address):
    before = web.get("/api/machines").json()
    page = Form(web, **address).send().text
    assert "Nothing was changed" in page and "Saved." not in page
    assert web.get("/api/machines").json() == before


def test_a_name_in_use_is_refused(web):
    before = web.get("/api/machines").json()
    assert Form(web, machine="F", point="").send(point="f de", rpm="5").status_code == 409
    assert Form(web).send(machine="a", rpm="5").status_code == 409
    assert web.get("/api/machines").json() == before
    Form(web, machine="F", point="").send(point="FNDE", _tone="Belt slap", _order="0.7")
    assert held(web, "F", 2)["order_belt_slap"] == (0.7, "point")


def test_two_people_edit_one_machine(web):
    ana, ben, cy = (Form(web, machine="A") for _ in range(3))
    ana.send(rpm="1490")
    assert ben.send(power="55", foundation="flexible").status_code == 303
    refused = cy.send(rpm="990", trip="9")
    assert (
        refused.status_code == 409 and "trip" in held(web, "A") and held(web, "A")["trip"][0] != 9
    )
    again = Form(web, refused)
    assert "theirs <b>1490</b>, yours <b>990</b>" in refused.text
    assert [again.values[name] for name in ("rpm", "trip", "power")] == ["990", "9", "55"]
    again.send()
    assert [held(web, "A")[name][0] for name in ("rpm", "trip", "power")] == [990, 9, 55]


def test_an_open_form_survives_a_renaming(web):
    form = Form(web, machine="F", point="FDE")
    web.post("/api/machines/rename", params={"machine": "F", "point": "FDE", "into": "fan DE"})
    web.post("/api/machines/rename", params={"machine": "F", "into": "G"})
    assert "machine=G" in form.send(alarm="6").headers["location"]
    assert held(web, "G", 1)["alarm"] == (6, "point")


def test_a_part_number_replaces_another_bearing_s_orders(web):
    Form(web, machine="A").send(bearing="6205")
    assert held(web, "A")["bpfo"] == (3.585, "machine")
    assert "Taken away" in Form(web, machine="A").send(bearing="22212 E").text
    assert held(web, "A")["bpfo"][1] == "estimate"
    assert "An estimate" in web.get("/machines/edit?machine=A").text
    catalogue = {"table": ("b.csv", b"Article,bpfo,bpfi\n22212 E,8.2,10.8\n")}
    web.post(
        "/machines/bearings/import", data={"column": "Article", "target": "part"}, files=catalogue
    )
    assert held(web, "A")["bpfo"] == (8.2, "bearing")
    assert web.get("/api/bearings/orders?part=22212E").json()["origin"] == "catalogue"


def test_a_rename_that_was_previewed_does_not_become_a_merge(web):
    form = Form(web, web.get("/machines/rename?machine=P-1&into=B"))
    web.post("/api/machines", json={"machine": "B"})
    assert form.send().status_code == 409


@pytest.mark.full
def test_a_machine_is_edited_merged_and_removed_in_a_browser(web, page):
    page.goto(f"{web.base_url}/machines/edit?machine=A")
    page.get_by_label("Bearing part number").fill("22212 E")
    page.get_by_text("An estimate.").wait_for()
    page.get_by_label("Speed (rpm)").fill("990")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Go to A").click()
    page.get_by_role("link", name="Rename or merge").first.click()
    page.get_by_label("New name").fill("f")
    page.get_by_role("button", name="Show what moves").click()
    page.get_by_label("Keep the facts of A").check()
    page.get_by_role("button", name="Merge", exact=True).click()
    page.get_by_role("link", name="Remove").first.click()
    assert held(web, "A")["rpm"] == (990, "machine")
    page.get_by_role("button", name="Remove F").click()
    page.wait_for_url("**/history*")
    assert "F" not in [each["machine"]["name"] for each in web.get("/api/machines").json()]


@pytest.mark.parametrize(
    "odd", ["", " ", "\0", "<b>x</b>", "n/a", "A", "DE", pytest.param("x" * 3000, id="long")]
)
def test_odd_names_are_answered_or_refused(web, odd):
    pages = ("edit", "rename", "remove", "bearing")
    for asked in (
        {"machine": odd, "into": "F"},
        {"machine": "F", "point": odd, "into": "FDE"},
        {"machine": "F", "point": "MDE", "into": odd},
        {"machine": "A", "into": odd, "part": odd},
    ):
        replies = [web.get(f"/machines/{page}", params=asked) for page in pages]
        assert not any("<b>x" in each.text for each in replies)
        for action in ("rename", "merge", "restore"):
            replies.append(web.post(f"/api/machines/{action}", params=asked))
        replies.append(
            web.post(
                "/api/machines", json={"machine": "N", "point": odd, "bearing": odd, "meta:": odd}
            )
        )
        replies.append(web.delete("/api/machines/former-names", params=asked))
        assert [each.url for each in replies if each.status_code >= 500] == []
    for known in web.get("/api/machines").json():
        page = web.get("/machines/show", params={"machine": known["machine"]["name"]})
        assert page.status_code == 200 and "<b>x" not in page.text
