"""Against a real mosquitto."""

import json
import select
import socket
import socketserver
import threading
from contextlib import suppress

import numpy as np
import pytest

import cbr
from benchmarks.broker import Broker
from casebase.store.streams import list_streams

pytestmark = pytest.mark.full
SURGE = (14, 0, 0)
SENSORS = ("flow", "pressure", "heat")


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path) as broker:
        yield broker


def as_json(topic, rows, counter=None, first=0):
    return [
        (
            topic,
            json.dumps(dict(zip(SENSORS, row, strict=True)) | ({counter: at} if counter else {})),
        )
        for at, row in enumerate(rows.tolist(), first)
    ]


def streams(path):
    with cbr.open(path) as base:
        return list_streams(base.store)


def enrolled(start, broker, base, topic, *options):
    """The arguments of a monitor that has run once, so that the broker keeps its messages."""
    arguments = base, f"{broker.address}/{topic}", *options
    monitor = start(*arguments)
    broker.await_log(topic)
    monitor.stop()
    return arguments


def test_mqtt_survives_restarts_of_the_broker_and_the_monitor(
    broker, start, day_one, pump, wait_for
):
    from paho.mqtt.subscribe import simple

    address = broker.address
    arguments = day_one, f"{address}/pump/#", "--publish", f"{address}/alerts"
    monitor = start(*arguments)
    broker.await_log("pump/#")
    broker.publish([("pump/all", b"\xff junk"), *as_json("pump/all", pump.event(SURGE)[:260])])
    assert monitor.until(event="opened")[0]["sensors"] == ["flow"]

    broker.stop()
    broker.start()
    broker.await_log("pump/#")
    heard = []
    threading.Thread(
        target=lambda: heard.append(simple("alerts", hostname="127.0.0.1", port=broker.port)),
        daemon=True,
    ).start()
    broker.await_log("alerts")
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


def test_a_kill_neither_loses_nor_repeats_a_row(broker, start, day_one, pump, wait_for):
    arguments = enrolled(start, broker, day_one, "pump/#")
    broker.publish(as_json("pump/data", pump.rows(60)))
    monitor = start(*arguments)
    wait_for(lambda: streams(day_one)[0].row == 60)
    broker.publish(as_json("pump/data", pump.rows(20)))
    wait_for(lambda: streams(day_one)[0].row == 80)  # as lines, after the last saved state
    monitor.process.kill()
    monitor.process.wait()

    broker.publish(as_json("pump/data", np.vstack([pump.rows(60, SURGE), pump.rows(200)])))
    monitor = start(*arguments)
    broker.await_log("pump/#", 3)  # the backlog is on its way
    monitor.process.kill()
    monitor.process.wait()
    start(*arguments)
    wait_for(lambda: streams(day_one)[0].row == 340)
    with cbr.open(day_one) as base:
        assert base.store.execute("SELECT start_row, state FROM alerts").fetchall() == [
            (88, "closed")
        ]


@pytest.mark.parametrize("counter", ["seq", "time", None])
def test_an_overflowed_backlog_is_told(broker, start, day_one, pump, counter):
    arguments = enrolled(start, broker, day_one, "pump")
    broker.publish(as_json("pump", pump.rows(1500), counter))
    monitor = start(*arguments)
    broker.await_log("pump", 2)
    broker.publish(as_json("pump", pump.rows(20), counter, 1500))
    lost = monitor.until(event="opened")[-1]
    assert lost["kind"] == "lost data"
    assert ("about 500 rows" if counter else "stopped at 1,000") in lost["headline"]
    monitor.stop()
    assert "max_queued_messages" in "".join(monitor.log)


def test_a_reused_name_gives_up_its_topic(broker, start, day_one, pump):
    monitor = start(day_one, f"{broker.address}/one/#", "--name", "pump")
    broker.await_log("one/#")
    broker.publish(as_json("one/data", pump.event(SURGE)[:260]))
    monitor.until(event="opened")
    monitor.stop()
    broker.publish(as_json("one/data", pump.event("hot bearing")))
    monitor = start(day_one, f"{broker.address}/two/#", "--name", "pump")
    broker.await_log("two/#")
    broker.await_log("one/#", 2)
    broker.publish(as_json("one/data", pump.event(SURGE)) + as_json("two/data", pump.event("leak")))
    lines = monitor.until(event="closed")
    assert [(each["episode"], each["start_row"], each["sensors"]) for each in lines] == [
        (2, 208, ["pressure"])
    ] * 2


def test_one_process_watches_many_machines(broker, start, day_one, pump, wait_for, cli):
    monitor = start(*enrolled(start, broker, day_one, "plant/#"))
    broker.publish([("plant/status", "online")])
    wait_for(lambda: any("'online' on 'plant/status'" in str(e.trouble) for e in streams(day_one)))
    rows = {"P-1": pump.rows(260), "P-2": pump.event("leak")[:260], "P-3": pump.rows(260)}
    for at in range(0, 260, 65):
        broker.publish(
            (f"plant/{machine}/{sensor}/state", json.dumps({"value": its[row, column]}))
            for row in range(at, at + 65)
            for column, sensor in enumerate(SENSORS)
            for machine, its in rows.items()
        )
    (opened,) = monitor.until(event="opened")
    assert (opened["machine"], opened["sensors"]) == ("P-2", ["pressure"])
    wait_for(lambda: [(e.machine, e.row) for e in streams(day_one)] == [(m, 260) for m in rows])
    assert not any(each.trouble for each in streams(day_one))
    broker.stop()
    wait_for(lambda: all(each.trouble and each.running for each in streams(day_one)))
    monitor.stop()
    broker.start()
    case = cli("alerts", "confirm", day_one, opened["episode"], "--diagnosis", "leak", "--json")
    assert case.json[0]["machine"] == "P-2"


def test_a_broker_without_mqtt_5_is_served_too(broker, start, day_one, pump):
    class OldBroker(socketserver.BaseRequestHandler):
        def handle(self):
            if b"MQTT\x05" in (hello := self.request.recv(999)):
                self.request.sendall(b"\x20\x02\x00\x01")  # unacceptable protocol version
                return
            with suppress(OSError), socket.create_connection(("127.0.0.1", broker.port)) as real:
                real.sendall(hello)
                other = {real: self.request, self.request: real}
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with socketserver.TCPServer(("127.0.0.1", 0), OldBroker) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        monitor = start(day_one, f"mqtt://127.0.0.1:{server.server_address[1]}/pump")
        broker.await_log("pump")
        broker.publish(as_json("pump", pump.event(SURGE)))
        assert monitor.until(event="closed")[0]["row"] == 208
        monitor.stop()
        server.shutdown()
    assert "Trying again" not in "".join(monitor.log)
