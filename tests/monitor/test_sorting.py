"""From messages as devices send them to each machine's rows."""

import json

import orjson
import pytest

from cbr.monitor.records import SensorNames
from cbr.monitor.sources.places import Places
from cbr.monitor.sources.sorting import Sorted, Sorter

SENSORS = ["flow", "Oil pressure [bar]"]
ROWS = [(1, 2), (3, 4), (5, 6)]


def new_sorter(pattern="pump/#", only=None, warn=print):
    return Sorter(Places(pattern, {"East": "East", "P-1": "P-1"}, only), SensorNames(SENSORS), warn)


def sorted_rows(messages, sorter=None):
    """Each stream's rows. The sorter is saved and restored after every message."""
    sorter = sorter or new_sorter()
    for topic, payload, *at in messages:
        sorter.take(topic, str(payload).encode(), False, *(at or [0]))
        sorter.sorted = Sorted.from_json(orjson.loads(orjson.dumps(sorter.sorted)))
    return {
        stream: [
            tuple(row.get(name) and float(row[name]) for name in SENSORS)
            for row in map(json.loads, post.lines)
        ]
        for stream, post in sorter.posts().items()
        if post.lines
    }


SHAPES = {
    "a topic each": ("flow|F", "oil_pressure|P"),
    "a value each": ('flow|{"value": F, "unit": "l/s"}', 'oil/pressure|{"val": P, "ts": 1}'),
    "states": ("flow/state|F", "oilPressure/state|P", "flow/setpoint|9", "set/flow|9"),
    "flat": ('data|{"flow": F, "Oil pressure [bar]": P, "rssi": nan, "note": "nan"}',),
    "nested": ('data|{"sensors": {"flow": {"value": F, "max": 9}, "oil": {"pressure": P}}}',),
    "with limits": ('data|{"limits": {"flow": 9}, "flow": F, "oil_pressure": P, "tags": [1, 2]}',),
    "named": ('data|[{"name": "flow", "value": F}, {"name": "oil pressure", "value": P}]',),
    "one by one": ('data|{"sensor": "flow", "value": F}', 'data|{"tag": "oil.pressure", "v": P}'),
    "with units": ("flow|F m3/h", "oil_pressure| Pbar"),
    "kepware": ('data|{"values": [{"id": "d.flow", "v": F}, {"id": "d.oil_pressure", "v": P}]}',),
    "parts": ('inlet|{"flow": F}', 'lube|{"oil_pressure": P}'),
    "parts by topic": ("inlet/flow|F", "lube/oil_pressure|P"),
}


def messages_of(shape, start, rows):
    return [
        (start + topic, payload.replace("F", str(flow)).replace(" P", f" {pressure}"))
        if payload != "P"
        else (start + topic, pressure)
        for flow, pressure in rows
        for topic, payload in (each.split("|") for each in SHAPES[shape])
    ]


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_one_machine_the_same_rows(shape):
    status = [("pump/status", "online"), ("pump/info", '{"uptime": 5}'), ("pump/uptime", 7)]
    assert sorted_rows(status + messages_of(shape, "pump/", ROWS)) == {"": ROWS}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("names", [("P-1", "east"), ("north", "south"), ("hall/X7", "hall/X8")])
def test_machines_are_kept_apart(shape, names):
    wanted = {names[0]: ROWS, names[1]: [(10 * a, 10 * b) for a, b in ROWS]}
    each = [messages_of(shape, f"pump/{name}/", rows) for name, rows in wanted.items()]
    assert sorted_rows([message for pair in zip(*each, strict=True) for message in pair]) == wanted


@pytest.mark.parametrize(
    "messages",
    [
        [("pump/data", '{"machine": "M", "flow": 1, "oil_pressure": 2}')],
        [("pump/data", '{"M": {"flow": 1, "oil_pressure": 2}}')],
        [("pump/data", '{"id": "M", "flow": 1, "oil_pressure": 2}')],
        [("pump/flow/M", 1), ("pump/oil_pressure/M", 2)],
    ],
)
def test_a_machine_may_be_named_elsewhere(messages):
    both = [
        (topic.replace("M", name), str(payload).replace("M", name))
        for name in ("P-1", "east")
        for topic, payload in messages
    ]
    sorter = new_sorter()
    assert sorted_rows(both * 2, sorter) == {"P-1": [(1, 2)] * 2, "east": [(1, 2)] * 2}
    assert [tray.machine for tray in sorter.sorted.trays.values()] == ["P-1", "East"]


def test_a_monitor_of_one_machine_leaves_the_others_out():
    warnings = []
    messages = [messages_of("flat", f"pump/{name}/", [(7, 8)])[0] for name in ("east", "P-7")]
    messages += messages_of("flat", "pump/P-1/", ROWS)
    assert sorted_rows(messages, new_sorter(only="P-1", warn=warnings.append)) == {"": ROWS}
    assert "East are left out" in warnings[0]


def test_rows_fall_into_step_with_the_pauses_between_rounds():
    messages = messages_of("a topic each", "pump/", [(9, 9), (9, 9), *ROWS])
    timed = [(*message, at // 2 + at % 2 / 100) for at, message in enumerate(messages)]
    assert sorted_rows(timed[1:])[""][-3:] == ROWS
    stalled = [(*message, at / 100 + 5 * (at > 6)) for at, message in enumerate(messages)]
    assert sorted_rows(stalled)[""][-3:] == ROWS


def test_csv_takes_a_kept_header_and_no_kept_row():
    sorter = new_sorter()
    for topic, payload, retained in (
        ("pump/header", b"time,flow,oil_pressure", True),
        ("pump/a1", b"0,9,9", True),
        ("pump/status", b"up 5", False),
        *((f"pump/{name}", b"1,2,3", False) for name in ("a1", "a2", "a1")),
    ):
        sorter.take(topic, payload, retained, 0)
    lines = {stream: b"".join(post.lines) for stream, post in sorter.posts().items() if post.lines}
    first = b"time,flow,oil_pressure\n1,2,3\n"
    assert lines == {"a1": first + b"1,2,3\n", "a2": first}


def test_what_cannot_be_used_is_shown_once_and_laid_at_its_machines_door():
    warnings = []
    sorter = new_sorter(warn=warnings.append)
    assert not sorted_rows([("pump/P-1/data", '{"flw": 1}')] * 2, sorter)
    assert len(warnings) == 1 and """'{"flw": 1}' on 'pump/P-1/data'""" in warnings[0]
    assert sorter.sorted.trays["P-1"].machine == "P-1"
    assert sorted_rows(messages_of("flat", "pump/P-1/", ROWS), sorter) == {"P-1": ROWS}


def test_an_unknown_machine_that_cannot_be_read_gets_a_stream_too():
    sorter = new_sorter()
    others = [("pump/south/data", "\x01"), ("pump/gateway/status", "up")]
    assert sorted_rows(messages_of("flat", "pump/north/", ROWS) + others, sorter) == {"north": ROWS}
    assert list(sorter.sorted.trays) == ["north", "south"]


def test_a_machine_may_be_named_before_the_wildcard():
    sorter = new_sorter("pump/P-1/#")
    assert sorted_rows(messages_of("parts", "pump/P-1/", ROWS), sorter) == {"": ROWS}
    assert sorter.sorted.trays[""].machine == "P-1"


@pytest.mark.parametrize(
    "pressure",
    [
        '"oil_pressure": {"value": 2, "quality": "BAD"}',
        '"inlet": {"oil_pressure": 2}, "outlet": {"oil_pressure": 3}',
    ],
)
def test_a_reading_in_doubt_is_missing(pressure):
    assert sorted_rows([("pump/data", f'{{"flow": 1, {pressure}}}')]) == {"": [(1, None)]}


def unknown_sorter(pattern="plant/#"):
    return Sorter(Places(pattern, {}), SensorNames(SENSORS), print)


@pytest.mark.parametrize(
    "payload",
    [
        '{"ADS1115": {"flow": 1, "oil_pressure": 2}}',
        '{"device": "esp32", "flow": 1, "oil_pressure": 2}',
        '[{"id": "Line1.Device1.flow", "v": 1}, {"id": "Line1.Device1.oil_pressure", "v": 2}]',
    ],
)
@pytest.mark.parametrize(
    ("pattern", "places", "machines"),
    [
        ("plant/#", ["P-1", "P-2"], ["P-1", "P-2"]),
        ("plant/#", ["pump2"], ["pump2"]),
        ("plant/#", ["north", "south"], [None, None]),
        ("plant/P-2/#", ["P-2"], ["P-2"]),
    ],
)
def test_a_chip_in_the_payload_is_not_the_machine(payload, pattern, places, machines):
    sorter = unknown_sorter(pattern)
    rows = sorted_rows([(f"plant/{place}/data", payload) for place in places] * 2, sorter)
    assert list(rows.values()) == [[(1, 2)] * 2] * len(places)
    assert [tray.machine for tray in sorter.sorted.trays.values()] == machines


@pytest.mark.parametrize(("field", "names"), [("device", ["pump7", "pump8"]), ("asset", ["pump7"])])
def test_a_gateway_in_the_topic_is_not_the_machine(field, names):
    sorter, readings = unknown_sorter(), {"flow": 1, "oil_pressure": 2}
    messages = [("plant/GW-1/data", json.dumps({field: name, **readings})) for name in names]
    sorted_rows(messages * 2, sorter)
    assert [tray.machine for tray in sorter.sorted.trays.values()] == names


@pytest.mark.parametrize("ahead", [0, 1, 3])
@pytest.mark.parametrize("shape", ["flat", "a topic each"])
@pytest.mark.parametrize("start", ["plant/", "plant/P-1/", "plant/north/"])
def test_a_status_that_shares_a_sensors_name_makes_no_second_stream(start, shape, ahead):
    status, sorter = [(f"{start}status", '{"online": true, "fan": {"flow": 48}}')], unknown_sorter()
    rounds = [each for row in ROWS for each in messages_of(shape, start, [row]) + status]
    sorted_rows(status * ahead + rounds, sorter)
    assert list(sorted_rows(rounds, sorter).values()) == [ROWS]
    assert len(sorter.sorted.trays) == 1 and not sorter.sorted.held


@pytest.mark.parametrize("names", [("north", "south"), ("GW-1/pump7", "GW-1/pump8")])
def test_a_machine_with_fewer_sensors_is_still_watched(names):
    messages = [*messages_of("flat", f"plant/{names[0]}/", ROWS[:1]), (f"plant/{names[1]}/flow", 3)]
    assert list(sorted_rows(messages * 2, unknown_sorter())) == list(names)
