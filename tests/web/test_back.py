"""Back and reload keep what was typed, and show nothing after a sign-out."""

import pytest

from cbr.web.accounts import Accounts
from tests.web.in_browser import PHONE, open_section, press, see

pytestmark = pytest.mark.full


def signed_in(page, serve, plant, role="technician"):
    Accounts(plant).add("Ana", role, "correct horse")
    web = serve(plant)
    page.goto(str(web.base_url.join("diagnose")))
    sign_in(page)
    return web


def sign_in(page):
    page.get_by_label("Name").fill("Ana")
    page.get_by_label("Password").fill("correct horse")
    press(page, "Sign in")
    page.get_by_role("button", name="Sign out").wait_for()


@pytest.mark.parametrize("role", [None, "technician", "viewer"])
def test_back_keeps_a_form_that_was_sent(page, serve, plant, role):
    """A viewer's answer is not kept, and so has no address of its own."""
    if role:
        signed_in(page, serve, plant, role)
    else:
        page.goto(str(serve(plant).base_url.join("diagnose")))
    page.get_by_label("Symptom").fill("sounds like </textarea> gravel")
    page.get_by_label("pressure").fill("8")
    press(page, "Diagnose")
    see(page, "Clean strainer")
    page.go_back()
    assert page.get_by_label("Symptom").input_value() == "sounds like </textarea> gravel"
    assert page.get_by_label("pressure").input_value() == "8"
    page.go_forward()
    see(page, "Clean strainer")


def test_typing_stays_with_the_revision_that_it_began_on(page, web):
    page.goto(str(web.base_url.join("cases/1/edit")))
    page.get_by_label("Notes").fill("mine")
    open_section(page, "Cases")
    page.wait_for_url("**/cases")
    assert web.patch("/api/cases/1?revision=1", json={"notes": "theirs"}).is_success
    page.go_back()
    page.reload()
    assert page.get_by_label("Notes").input_value() == "mine"
    press(page, "Save")
    see(page, "theirs")
    assert web.get("/api/cases/1").json()["notes"] == "theirs"
    page.reload()
    assert page.get_by_label("Notes").input_value() == "mine"
    press(page, "Start afresh")
    page.locator("[name=notes]", has_text="theirs").wait_for()


def test_a_case_typed_after_back_is_a_new_one_and_an_unchanged_one_is_not(page, web):
    page.goto(str(web.base_url.join("cases/new")))
    page.get_by_label("Diagnosis", exact=True).fill("seal leak")
    for codes, number in (("E1", 37), (None, 37), ("E2", 38)):
        if codes:
            page.get_by_label("Fault codes").fill(codes)
        press(page, "Add the case")
        page.wait_for_url(f"**/cases/{number}*")
        page.go_back()


def test_back_after_signing_out_shows_neither_data_nor_typing(page, serve, plant):
    signed_in(page, serve, plant)
    page.get_by_label("Symptom").fill("a secret noise")
    open_section(page, "Cases")
    see(page, "cavitation")
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/sign-in")
    for _ in range(2):
        page.go_back()
        page.get_by_label("Password").wait_for()
        assert "cavitation" not in page.content()
    assert "secret" not in page.evaluate("JSON.stringify([sessionStorage, history.state])")


def test_a_phones_keypad_can_type_a_minus_and_a_decimal_comma(browser, web):
    device = {"viewport": PHONE, "has_touch": True, "is_mobile": True, "locale": "de-DE"}
    with browser.new_context(**device) as phone:
        page = phone.new_page()
        page.goto(str(web.base_url.join("diagnose")))
        page.get_by_label("temperature").tap()
        page.keyboard.type("3,585")
        page.locator(".sign").tap()
        assert page.get_by_label("temperature").input_value() == "-3.585"
