"""What a user does on a page."""

import re

PHONE = {"width": 360, "height": 720}


def press(page, name):
    named = {"name": re.compile(f"^{name}")}
    main = page.locator("main")
    main.get_by_role("button", **named).or_(main.get_by_role("link", **named)).first.click()


def see(page, text):
    page.locator("main").get_by_text(re.compile(text)).locator("visible=true").first.wait_for()


def open_section(page, name):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=name).click()


def upload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def is_drawn(page):
    page.locator(".plot img").first.scroll_into_view_if_needed()
    return page.locator(".plot img").first.evaluate("img => img.decode().then(() => true)")
