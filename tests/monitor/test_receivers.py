import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import cbr
from casebase.model import Attachment, Case, Evidence
from casebase.store.streams import list_streams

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
            server.asked.append((self.path, server.status, body["event"]))
            self.send_response(server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.address = [], f"http://127.0.0.1:{server.server_port}/a?key=secret"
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


class Broker:
    """Mosquitto on loopback."""

    def __init__(self, folder, wait_for):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._settings, self._log = folder / "mosquitto.conf", folder / "mosquitto.log"
        self._settings.write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\nlog_type subscribe\n"
        )
        self._wait_for = wait_for

    def start(self):
        program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "install Mosquitto"
        with self._log.open("w") as log:
            self.process = subprocess.Popen([program, "-c", self._settings], stderr=log)
        self._wait_for(self._listens)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def await_subscription(self, topic):
        self._wait_for(lambda: topic in self._log.read_text())

    def publish(self, messages):
        from paho.mqtt.publish import multiple

        multiple([(topic, payload, 1) for topic, payload in messages], "127.0.0.1", self.port)

    def _listens(self):
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
            return True


@pytest.fixture
def broker(tmp_path, wait_for):
    (broker := Broker(tmp_path, wait_for)).start()
    yield broker
    broker.stop()


@pytest.mark.full
def test_mqtt_survives_restarts_of_the_broker_and_the_monitor(
    broker, start, day_one, pump, wait_for
):
    from paho.mqtt.subscribe import simple

    def as_json(rows):
        names = pump.header.split(",")
        return [("pump/all", json.dumps(dict(zip(names, row, strict=True)))) for row in rows]

    address = f"mqtt://127.0.0.1:{broker.port}"
    arguments = day_one, f"{address}/pump/#", "--publish", f"{address}/alerts"
    monitor = start(*arguments)
    broker.await_subscription("pump/#")
    broker.publish([("pump/all", b"\xff junk"), *as_json(pump.event(SURGE)[:260].tolist())])
    assert monitor.until(event="opened")[0]["sensors"] == ["flow"]

    broker.stop()
    broker.start()
    broker.await_subscription("pump/#")
    heard = []
    threading.Thread(
        target=lambda: heard.append(simple("alerts", hostname="127.0.0.1", port=broker.port)),
        daemon=True,
    ).start()
    broker.await_subscription("alerts")
    broker.publish(
        (f"pump/{name}", value)
        for row in pump.rows(200).tolist()
        for name, value in zip(pump.header.split(","), row, strict=True)
    )
    (closed,) = monitor.until(event="closed")
    wait_for(lambda: heard)
    assert closed["episode"] == json.loads(heard[0].payload)["episode"] == 1
    monitor.stop()

    broker.publish([("pump/all", pump.csv(pump.event("leak")))])  # while no monitor runs
    lines = start(*arguments).until(event="closed")
    assert [(line["episode"], line["sensors"]) for line in lines] == [(2, ["pressure"])] * 2
    with cbr.open(day_one) as base:
        assert len(list_streams(base.store)) == 1
