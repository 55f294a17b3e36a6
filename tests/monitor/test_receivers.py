import json
import shlex
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from casebase.model import Attachment, Case, Evidence

SURGE = (14, 0, 0)
LAMP = """
import os, sys
print("lamp is on")
with open("lamp.txt", "a") as file:
    file.write(os.environ["CBR_ALERT_SENSORS"] + "\\n" + sys.stdin.read())
"""


def test_a_command_gets_the_alert_as_data(build, replay, pump, tmp_path):
    name = "$(touch made) `touch made`"
    header = f"{name},pressure,heat"
    file = Attachment.from_bytes("healthy.csv", pump.csv(pump.rows(600), header).encode())
    base = build(tmp_path / "odd.db", [Case(Evidence(series=file), "normal")])
    command = shlex.join([sys.executable, "-c", LAMP])
    printed = replay(base, pump.csv(pump.event(SURGE), header), "--command", command).json
    lines = (tmp_path / "lamp.txt").read_text().splitlines()
    assert lines[::2] == [name] * 2 and list(map(json.loads, lines[1::2])) == printed
    assert not (tmp_path / "made").exists()


@pytest.fixture
def hook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = server.status(body) if callable(server.status) else server.status
            server.asked.append((self.path, status, body["event"]))
            server.times.append(time.monotonic())
            server.taken += [(body["episode"], body["event"])] * (status == 200)
            self.send_response(status)
            self.send_header("Retry-After", server.retry_after)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.address = [], f"http://127.0.0.1:{server.server_port}/a?key=secret"
        server.times, server.taken, server.retry_after = [], [], ""
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def test_a_webhook_that_was_down_is_told_after_a_restart(replay, day_one, pump, hook):
    hook.status = 503
    run = replay(day_one, pump.csv(pump.event(SURGE)), "--webhook", hook.address)
    assert len(run.json) == 2 and "to be sent again" in run.err and "secret" not in run.err
    hook.status = 200
    for _ in range(2):
        replay(day_one, pump.csv(pump.rows(20)), "--webhook", hook.address)
    assert [event for _, status, event in hook.asked if status == 200] == ["opened", "closed"]
    assert b"secret" not in day_one.read_bytes()


def test_a_webhook_follows_no_redirect(replay, day_one, pump, hook):
    hook.status = 307
    assert "307" in replay(day_one, pump.csv(pump.event(SURGE)), "--webhook", hook.address).err
    assert {path for path, *_ in hook.asked} == {"/a?key=secret"}


@pytest.mark.parametrize("status", [401, 404, 408, 400])
def test_a_webhook_with_a_new_key_gets_what_the_old_one_missed(
    cli, day_one, pump, hook, tmp_path, status
):
    text = pump.csv(pump.event(SURGE))
    for hook.status, key, end in ((status, "1", len(text) // 2), (200, "2", len(text))):
        (tmp_path / "log.csv").write_text(text[:end])
        cli("monitor", day_one, "log.csv", "--once", "--webhook", hook.address + key)
    assert hook.taken == [(1, "opened"), (1, "closed")]


def test_a_receiver_that_is_added_hears_of_open_alerts_only(cli, day_one, pump, hook, tmp_path):
    text, hook.status = pump.csv(np.vstack([pump.event(SURGE), pump.event("leak")])), 200
    for end, more in ((len(text) * 3 // 4, ()), (len(text), ("--webhook", hook.address))):
        (tmp_path / "log.csv").write_text(text[:end])
        cli("monitor", day_one, "log.csv", "--once", *more)
    assert hook.taken == [(2, "opened"), (2, "closed")]


def test_a_refused_event_holds_up_only_its_own_alert(replay, day_one, pump, hook):
    hook.status = lambda body: 422 if (body["episode"], body["event"]) == (1, "opened") else 200
    text = pump.csv(np.vstack([pump.event(SURGE), pump.event("leak")]))
    assert "422" in replay(day_one, text, "--webhook", hook.address).err
    assert hook.taken == [(2, "opened"), (2, "closed")]
    hook.status = 200
    replay(day_one, pump.csv(pump.rows(20)), "--webhook", hook.address)
    assert hook.taken[2:] == [(1, "opened"), (1, "closed")]


def test_a_busy_webhook_is_left_alone_for_as_long_as_it_asks(replay, day_one, pump, hook):
    hook.status, hook.retry_after = lambda _: 200 if hook.asked else 429, "2"
    replay(day_one, pump.csv(pump.event(SURGE)), "--webhook", hook.address)
    assert hook.taken == [(1, "opened"), (1, "closed")] and hook.times[1] - hook.times[0] >= 2
