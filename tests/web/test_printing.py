"""What is printed is unfolded, loaded, and large enough to read."""

import re

import pytest

from cbr.plots.figures import WIDTHS
from tests.web.in_browser import PHONE

A4_PIXELS = 703  # between the margins; Letter is wider


@pytest.mark.full
@pytest.mark.parametrize("address", ["queries/q1", "cases/37"])
def test_a_plot_prints_with_labels_of_7_points_even_from_a_phone(page, web, wav, address):
    web.post("/api/cases", data={"diagnosis": "hum"}, files={"recording": ("a.wav", wav(100))})
    web.post("/api/diagnose", data={"rpm": 1500}, files={"recording": ("b.wav", wav(102))})
    page.set_viewport_size(PHONE)
    page.goto(str(web.base_url.join(address)))
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = false)")
    page.set_viewport_size({"width": A4_PIXELS, "height": 1000})
    page.emulate_media(media="print")
    plot = page.locator("main img").locator("visible=true").first
    assert plot.evaluate("img => img.complete && img.naturalWidth > 0")
    assert page.evaluate("document.documentElement.scrollWidth") <= A4_PIXELS
    drawing = web.get(plot.get_attribute("src")).text
    smallest = min(map(float, re.findall(r"font(?:-size)?: (?:700 )?([\d.]+)px", drawing)))
    assert smallest * plot.bounding_box()["width"] / (96 * WIDTHS["paper"]) >= 7
