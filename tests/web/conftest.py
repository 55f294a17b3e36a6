import io
import re
import shutil
import socket
import subprocess
import sys
import threading
import wave
from contextlib import ExitStack
from pathlib import Path

import httpx
import numpy as np
import pytest
import uvicorn

import cbr
from casebase.store.documents import SETTINGS
from cbr.web.app import create_app
from cbr.web.site import Serving

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
FAULTS = {
    "seal leak": ("Replace seal", "E101", "drips at the shaft", 50, 2),
    "cavitation": ("Clean strainer", "E204", "sounds like gravel", 50, 8),
    "dry bearing": ("Regrease", "E305", "squeals and runs hot", 90, 5),
}


@pytest.fixture(scope="session")
def history_table():
    """Thirty-six simulated repairs, as CSV."""
    random = np.random.default_rng(0)
    lines = ["diagnosis,repair,outcome,machine,date,codes,text,temperature,pressure"]
    for day in range(1, 13):
        for fault, (repair, code, words, heat, pressure) in FAULTS.items():
            values = f"{random.normal(heat, 2):.1f},{random.normal(pressure, 0.3):.2f}"
            place = f"P-{day % 4},2024-03-{day:02}"
            lines.append(f"{fault},{repair},fixed,{place},{code},{words},{values}")
    return "\n".join(lines).encode()


@pytest.fixture(scope="session")
def wav():
    def make(hertz, rate=8000):
        tone = np.sin(2 * np.pi * hertz * np.arange(rate) / rate)
        samples = 8000 * tone + np.random.default_rng(hertz).normal(0, 500, rate)
        with wave.open(content := io.BytesIO(), "wb") as file:
            file.setparams((1, 2, rate, 0, "NONE", ""))
            file.writeframes(samples.astype(np.int16).tobytes())
        return content.getvalue()

    return make


@pytest.fixture(scope="session")
def template(tmp_path_factory, history_table):
    folder = tmp_path_factory.mktemp("template")
    (folder / "history.csv").write_bytes(history_table)
    with cbr.open(folder / "plant.db", create=True) as base:
        with base.changing("settings", "chose the quickest method") as change:
            change.put(SETTINGS, "method", "knn")
        base.import_table(folder / "history.csv")
        base.refresh()
    return folder / "plant.db"


@pytest.fixture
def plant(template, tmp_path):
    return Path(shutil.copy(template, tmp_path))


@pytest.fixture
def serve():
    """Serves a base from a thread, always on 127.0.0.1, and gives a client for it."""
    with ExitStack() as stack:

        def start(path, **serving):
            base = stack.enter_context(cbr.open(path, author="owner"))
            config = uvicorn.Config(create_app(base, Serving(**serving)), log_config=None)
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            server = uvicorn.Server(config)
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            client = httpx.Client(base_url=address, timeout=120, trust_env=False, verify=False)
            return stack.enter_context(client)

        yield start


@pytest.fixture
def web(serve, plant):
    return serve(plant)


@pytest.fixture
def serve_command():
    """Starts the installed `cbr serve`, and gives its address. It must log nothing, and stop."""
    servers = []

    def start(path, *options):
        command = [Path(sys.executable).with_name("cbr"), "serve", path, "--port", "0", *options]
        servers.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return re.search(r"http://[\d.:]+", servers[-1].stderr.readline())[0]

    yield start
    for server in servers:
        server.terminate()
        _, log = server.communicate(timeout=120)
        assert (server.returncode, "Traceback" in log) == (0, False), log


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*OFFLINE, "--disable-gpu"])


@pytest.fixture
def page(browser):
    """Fails the test on a script error or a breach of the content security policy."""
    problems = []
    with browser.new_context() as context:
        context.set_default_timeout(120_000)
        context.on("weberror", lambda error: problems.append(error.error))
        context.on("console", lambda m: "Security Policy" in m.text and problems.append(m.text))
        context.on("dialog", lambda dialog: dialog.accept())
        yield context.new_page()
    assert not problems
