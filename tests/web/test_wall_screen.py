"""A real browser on a real server, with real monitors."""

import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from cbr.web.accounts import Accounts
from tests.web.in_browser import press, see

pytestmark = pytest.mark.full
CBR = Path(sys.executable).with_name("cbr")
PASSWORD = "a long password"


def rows(level, count=200):
    """Simulated."""
    values = np.random.default_rng(count + level).normal(size=(count, 2)) + np.array([level, 0])
    return "".join(f"{flow:.3f},{heat:.3f}\n" for flow, heat in values)


@pytest.fixture
def base(cli, tmp_path):
    (tmp_path / "ok.csv").write_text(f"flow,heat\n{rows(0, 800)}")
    cli("add", "w.db", "--series", "ok.csv", "--diagnosis", "normal")
    cli("settings", "w.db", "--method", "knn")
    return tmp_path / "w.db"


@pytest.fixture
def run():
    with ExitStack() as stack:

        def start(*arguments):
            pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            process = stack.enter_context(subprocess.Popen([CBR, *arguments], **pipes))
            stack.callback(process.kill)
            return process

        yield start


def send(monitor, text):
    monitor.stdin.write(text)
    monitor.stdin.flush()


def watch(run, base, machine):
    monitor = run("monitor", base, "-", "--name", machine, "--machine", machine, "--silence", "999")
    send(monitor, f"flow,heat\n{rows(0)}")
    return monitor


def is_green(page):
    return page.locator(".banner.good").is_visible()


def test_a_screen_outlasts_its_server_and_misses_no_alarm(page, run, base):
    def serve(port):
        server = run("serve", base, "--port", str(port))
        assert f"127.0.0.1:{port}" in server.stderr.readline()
        return server

    Accounts(base).add("ana", "technician", PASSWORD)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server, first, second = serve(port), watch(run, base, "P-1"), watch(run, base, "P-2")
    page.goto(f"http://127.0.0.1:{port}/monitor?wall=1")
    page.get_by_label("Name").fill("ana")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    see(page, "Watching 2 streams")
    page.evaluate("window.neverReloaded = true")

    server.kill()
    see(page, "The server does not answer")
    assert not is_green(page) and "Not updating" in page.title()
    assert "watching" not in page.locator("#streams").inner_text()
    send(first, rows(20) + rows(0, 400))
    serve(port)
    see(page, "it has passed")
    assert page.locator("#lost").is_hidden() and not is_green(page)
    press(page, "Acknowledge")
    see(page, "Watching 2 streams")

    second.terminate()
    see(page, "No monitor is watching P-2")
    assert not is_green(page)
    press(page, "Retire")
    see(page, "Watching P-1")

    Accounts(base).set_password("ana", "another password")
    see(page, "You are signed out")
    assert not is_green(page) and page.evaluate("window.neverReloaded")


@pytest.mark.parametrize("address", ["/plant", "/machines/show?machine=P-1"])
def test_a_page_whose_requests_hang_warns_and_recovers(page, run, serve, base, wait_for, address):
    web, monitor = serve(base), watch(run, base, "P-1")
    wait_for(lambda: web.get("/api/monitor").json()["level"] == "ok")
    page.goto(f"{web.base_url}{address}")
    see(page, "Watching P-1")
    page.route(re.compile("/plant$|/present"), lambda _: None)
    page.clock.set_system_time(time.time() + 3600)  # as after a sleep
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    assert not is_green(page)
    see(page, "The server does not answer")
    send(monitor, rows(20))
    page.unroute_all()
    page.locator("#lost").wait_for(state="hidden")
    see(page, "novel anomaly, not acknowledged")
