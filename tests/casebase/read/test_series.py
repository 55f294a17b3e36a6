import io
from datetime import datetime

import numpy as np
import openpyxl
import pytest

from casebase.errors import InputError
from casebase.model import Attachment
from casebase.read import read_series

VALUES = [[60.5, 1], [np.nan, 1], [62.25, 1]]


def read(text):
    return read_series(
        Attachment.from_bytes("s.csv", text if type(text) is bytes else text.encode())
    )


def workbook():
    book = openpyxl.Workbook()
    book.active.append(["when", "temp", "valve"])
    for minute, temp in ((0, 60.5), (1, None), (5, 62.25)):
        book.active.append([datetime(2025, 3, 4, 0, minute), temp, 1])
    book.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "time,temp,valve\n0,60.5,1\n60,,1\n300,62.25,1\n",
        "Log;;\n\nTime (min);temp;valve\n0;60,5;1\n1;n/a;1\n\n5;62,25;1\n",
        "temp,valve,t\n°C,-,ms\n60.5,1,0\nNaN,1,60000\n62.25,1,300000\n",
        "at,temp,valve\n2025-03-04T10:05Z,62.25,1\n2025-03-04T10:01Z,,1\n2025-03-04T10:00Z,60.5,1\n",
        "Date,Time,temp,valve\n13/03/2025,23:59,60.5,1\n14/03/2025,0:00,-,1\n14/03/2025,0:04,62.25,1",
        "time\ttemp\tvalve\n23:59:00\t60.5\t1\n00:00:00\t#N/A\t1\n00:04:00\t62.25\t1\n",
        "timestamp,temp,valve\n1741082400000,60.5,1\n1741082460000,,1\n1741082700000,62.25,1\n",
        ",time,temp,valve\n0,0,60.5,1\n1,60,,1\n2,300,62.25,1\n",
        "# time temp valve\n0  60.5  1\n60  nan  1\n300  62.25  1\n",
        pytest.param(workbook(), id="xlsx"),
    ],
)
def test_gaps_and_uneven_times_are_ordinary(text):
    series = read(text)
    assert (series.sensors, series.warnings) == (("temp", "valve"), ())
    np.testing.assert_array_equal(series.values, VALUES)
    np.testing.assert_allclose(series.times - series.times[0], [0, 60, 300])


def test_sensors_that_look_like_time_stay_sensors():
    series = read("s0,T,cycle time\n1,20.1,3\n2,20.9,3.1\n3,21.0,3.2\n")
    assert (series.sensors, series.times) == (("s0", "T", "cycle time"), None)


def test_a_file_without_a_header_keeps_its_first_row():
    series = read("0,1\n5,2\n3,2\n")
    assert series.sensors == ("column 1", "column 2")
    assert series.values.tolist() == [[0, 1], [5, 2], [3, 2]]


def test_a_dead_sensor_is_reported_but_a_constant_one_is_evidence():
    series = read("a,dead,stuck\n1,,5\n2,,5\n")
    np.testing.assert_array_equal(series.values, [[1, np.nan, 5], [2, np.nan, 5]])
    assert series.warnings == ("s.csv has no readings of 'dead': treated as missing.",)


def test_switches_are_sensors_and_other_text_is_left_out():
    series = read("pump,flow,remark\nON,1.5,ok\noff,0,stopped\n")
    assert (series.sensors, series.values.tolist()) == (("pump", "flow"), [[1, 1.5], [0, 0]])
    assert "'remark' holds text" in series.warnings[0]


def test_rows_of_the_same_time_are_joined():
    series = read("time,a,b\n0,1,\n0,,2\n1,3,4\n")
    assert series.values.tolist() == [[1, 2], [3, 4]]


def test_ambiguous_dates_are_read_so_that_the_log_is_unbroken():
    series = read("date,a\n03/04/2025 23:00,1\n03/05/2025 01:00,2\n")
    assert np.diff(series.times).tolist() == [7200]
    assert "month first" in series.warnings[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n", "no columns of numbers"),
        ("a,b\n1,2\n", "single time step"),
        ("a,A\n1,2\n3,4\n", "two columns named 'A'"),
        ("a,b\nl2.5,2\n3,4\n5,6\n7,8\n", "row 2, column 'a'"),
        ("a,b\n1,2\n3,4,5\n5,6\n7,8\n9,9\n", "row 3 has 3 cells"),
        ("a,b\n1 mm,2\n3 mm,4\n", "row 2, column 'a'"),
    ],
)
def test_bad_series(text, message):
    with pytest.raises(InputError, match=message):
        read(text)
