"""Simulated tones must read right: in the API, by mouse and by touch."""

import io
import re

import numpy as np
import pytest

from cbr.engine.spectra import MOST_POINTS
from tests.web.in_browser import PHONE, press

RATE, RPM, BPFO = 25_600, 1482, 3.585
SHAFT = RPM / 60
TONES = {SHAFT: 4.0, 2 * SHAFT: 1.5, 3 * SHAFT: 0.8, 313.37: 2.0, 9001.3: 0.05}  # mm/s RMS


def recording(tones=TONES, channels=1):
    """Acceleration in m/s², with an outer race's impacts. A second channel is half of it."""
    time = np.arange(4 * RATE) / RATE
    since = time % (1 / (BPFO * SHAFT))
    x = 3 * np.exp(-900 * since) * np.sin(2 * np.pi * 3000 * since)
    x += np.random.default_rng(0).normal(0, 0.2, len(time))
    for hz, level in tones.items():
        x += level / 1000 * 2 * np.pi * hz * 2**0.5 * np.sin(2 * np.pi * hz * time)
    np.save(content := io.BytesIO(), np.outer(x, 0.5 ** np.arange(channels)))
    return content.getvalue()


def stored(peak, unit):
    lines = (f"{hz},{3 if hz == peak else 0.01 + hz % 3 / 1000}" for hz in range(801))
    return "\n".join([f"frequency (Hz),ch1 ({unit} rms)", *lines]).encode()


def add(web, address="/api/cases", channels=1):
    fields = {"rpm": RPM, "bpfo": BPFO, "bpfi": 5.415, "unit": "m/s2", "sample_rate": RATE}
    files = {"recording": ("pump.npy", recording(channels=channels))}
    reply = web.post(address, data=fields | {"diagnosis": "outer race"}, files=files)
    assert reply.is_success, reply.text


def peak(found, name, low, high):
    [trace] = [each for each in found["spectra"] if each["name"] == name]
    points = zip(trace["frequencies"], trace["amplitudes"], strict=True)
    return max((each for each in points if low <= each[0] <= high), key=lambda each: each[1])


def test_thinned_spectra_keep_each_tone(web):
    add(web)
    found = web.get("/api/cases/37/spectra").json()
    units = {each["name"]: each["unit"] for each in found["spectra"]}
    assert units == {"velocity": "mm/s", "acceleration": "m/s²", "envelope": "dB"}
    assert max(len(each["frequencies"]) for each in found["spectra"]) <= MOST_POINTS
    assert (found["rpm"], found["orders"]["bpfo"]) == (pytest.approx(RPM, abs=2), BPFO)
    for hz, level in TONES.items():
        at, height = peak(found, "velocity", hz - 10, hz + 10)
        assert (at, height) == (pytest.approx(hz, abs=0.05), pytest.approx(level, rel=0.02))
    assert peak(found, "envelope", 60, 120)[0] == pytest.approx(BPFO * SHAFT, abs=0.1)


def test_each_channel_of_a_query_is_a_source(web):
    add(web, "/api/diagnose", channels=2)
    found = web.get("/api/queries/q1/spectra?source=2").json()
    assert [each["channel"] for each in found["sources"]] == ["1", "2"]
    assert peak(found, "velocity", 20, 30)[1] == pytest.approx(2, rel=0.02)
    assert web.get("/api/queries/q1/spectra?source=3").status_code == 404
    assert web.get("/api/queries/q1/files/recording").content == recording(channels=2)
    assert web.get("/api/cases/1/spectra").json()["sources"] == []


def test_every_file_of_an_inspection_can_be_read_off_heard_and_downloaded(web, wav):
    table = (
        "inspection,diagnosis,rpm,point,direction,recording,spectrum,envelope_spectrum\n"
        "1,hum,1500,DE,H,a.wav,,\n1,,1500,DE,V,b.wav,,\n1,,1500,NDE,H,,s.csv,e.csv\n"
    )
    files = {"a.wav": wav(100), "b.wav": wav(900), "s.csv": stored(50, "mm/s")}
    files["e.csv"] = stored(90, "m/s2")
    uploads = [("table", ("t.csv", table)), *(("files", each) for each in files.items())]
    assert web.post("/api/import", files=uploads).is_success
    listed = web.get("/api/cases/37/files").json()
    assert {
        each["name"]: web.get(f"/api/cases/37/files/{each['kind']}?number={each['number']}").content
        for each in listed
    } == files
    heard = np.frombuffer(web.get("/api/cases/37/audio?number=2").content[44:], np.int16)
    assert np.abs(np.fft.rfft(heard)).argmax() == 900

    found = web.get("/api/cases/37/spectra?point=nde&direction=horizontal").json()
    assert (len(found["sources"]), found["source"]) == (3, 3)
    assert (peak(found, "velocity", 0, 800), peak(found, "envelope", 0, 800)) == ((50, 3), (90, 3))
    vertical = web.get("/api/cases/37/spectra?source=2").json()
    assert peak(vertical, "spectrum", 0, 4000)[0] == pytest.approx(900, abs=0.1)


class Viewer:
    def __init__(self, page):
        self.page, self.canvas = page, page.locator(".spectra canvas").first
        page.locator(".spectra canvas[data-high]").first.scroll_into_view_if_needed()

    def view(self):
        return [float(self.canvas.get_attribute(f"data-{end}")) for end in ("low", "high")]

    def place(self, hz):
        box, (low, high) = self.canvas.bounding_box(), self.view()
        return box["x"] + 46 + (box["width"] - 54) * (hz - low) / (high - low), box["y"] + 100

    def reading(self):
        """Hz, CPM, orders and amplitude."""
        text = self.page.locator(".spectra .reading").first.inner_text().replace(",", "")
        return [float(each) for each in re.findall(r"[\d.]+", text)[:4]]


def reading_of(hz):
    near = pytest.approx
    return [near(hz, abs=0.02), near(60 * hz, abs=2), near(hz / SHAFT, 2e-3), near(TONES[hz], 0.02)]


@pytest.mark.full
def test_a_tone_is_read_by_mouse_and_keys(page, web):
    add(web)
    page.goto(str(web.base_url.join("cases/37")))
    viewer = Viewer(page)
    x, y = viewer.place(313.37)
    page.mouse.click(x + 6, y)
    assert viewer.reading() == reading_of(313.37)
    home = viewer.view()
    page.mouse.move(x, y)
    page.wait_for_timeout(300)  # until then, the wheel is taken to be scrolling the page
    page.mouse.wheel(0, -300)
    page.locator("canvas:not([data-low='0'])").wait_for()
    assert viewer.place(313.37)[0] == pytest.approx(x, abs=3)
    page.mouse.down()
    page.mouse.move(x - 100, y, steps=3)
    page.mouse.up()
    assert viewer.place(313.37)[0] == pytest.approx(x - 100, abs=4)
    page.keyboard.press("0")
    assert viewer.view() == home
    page.keyboard.press("ArrowLeft")
    assert viewer.reading() == reading_of(3 * SHAFT)

    press(page, "1×")
    assert viewer.reading() == reading_of(SHAFT)
    assert re.match(
        r"2: 49.4\d Hz\s+1\.(49|5|51) mm/s", page.locator(".harmonics li").nth(1).inner_text()
    )
    press(page, "Envelope")
    press(page, "BPFO")
    assert viewer.reading()[2] == pytest.approx(BPFO, 2e-3)


@pytest.mark.full
def test_a_tone_is_read_by_touch_and_the_page_still_scrolls(browser, web):
    add(web)
    with browser.new_context(viewport=PHONE, has_touch=True, is_mobile=True) as phone:
        page = phone.new_page()
        page.goto(str(web.base_url.join("cases/37")))
        viewer, device = Viewer(page), phone.new_cdp_session(page)

        def swipe(*fingers):
            for step, kind in enumerate(["touchStart", *["touchMove"] * 8]):
                points = [
                    {"x": x + dx * step / 8, "y": y + dy * step / 8} for x, y, dx, dy in fingers
                ]
                device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
            device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

        x, y = viewer.place(313.37)
        page.touchscreen.tap(x - 12, y)
        assert viewer.reading() == reading_of(313.37)
        wide = np.ptp(viewer.view())
        swipe((x - 20, y, -60, 0), (x + 20, y, 60, 0))
        assert np.ptp(viewer.view()) == pytest.approx(wide / 4, rel=0.02)
        swipe((x, y, 80, 0))
        assert viewer.place(313.37)[0] == pytest.approx(x + 80, abs=3)
        view, top = viewer.view(), page.evaluate("scrollY")
        swipe((x, y, 0, -90))
        assert (viewer.view(), page.evaluate("scrollY") > top) == (view, True)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
