import numpy as np
import pytest

from casebase.model import Series
from cbr.features.channels import ChannelOrder
from cbr.features.series import series_features

TIME = np.arange(64.0)


def test_a_ramp_with_a_ripple():
    found = series_features(Series((TIME + np.sin(TIME * np.pi / 3.2))[:, None], ("Flow",)))
    assert found["flow: rise from start to end"] == pytest.approx(63, abs=0.5)
    assert found["flow: fast swings"] == pytest.approx(0.5**0.5, abs=0.01)
    assert found["flow: slow swings"] < 0.1


def test_a_constant_sensor_is_evidence_and_a_dead_one_is_missing():
    found = series_features(Series(np.full((64, 2), [0.1, np.nan]), ("valve", "dead")))
    assert (found["valve: spread"], found["valve: median"]) == (0, 0.1)
    assert not any(name.startswith("dead") for name in found)


def test_gaps_and_uneven_times_change_little():
    times = 63 * np.linspace(0, 1, 64) ** 2
    values = np.where(TIME % 7 == 3, np.nan, times)
    uneven = series_features(Series(values[:, None], ("a",), times))
    assert uneven == pytest.approx(series_features(Series(TIME[:, None], ("a",))), abs=1e-6)


def test_named_channels_keep_their_first_position():
    order = ChannelOrder([("x", "y", "z"), ("left", "right")])
    assert order.positions(("Z", "x", "y")) == [2, 0, 1]
    assert order.positions(("y",)) == [1]
    assert order.positions(("new", "x")) == [1, 0]
    assert order.positions(("x", "left")) == [0, 1]


@pytest.mark.parametrize(("cycles", "band"), [(2, "slow"), (4, "medium"), (14, "very fast")])
def test_swings_do_not_depend_on_the_sample_rate(cycles, band):
    for steps in (40, 400):
        wave = np.cos(2 * np.pi * cycles * (np.arange(steps) + 0.5) / steps)
        found = series_features(Series(wave[:, None], ("a",)))
        assert found[f"a: {band} swings"] == pytest.approx(0.5**0.5, rel=0.01)


def test_no_feature_of_a_long_series_depends_on_the_sample_rate():
    def at(steps):
        time = (np.arange(steps) + 0.5) / steps
        wave = 9 + 5 * time + np.sin(2 * np.pi * 7 * time) + 0.1 * np.sin(2 * np.pi * 30 * time)
        return series_features(Series(wave[:, None], ("a",)))

    assert at(200) == pytest.approx(at(5000), rel=0.05, abs=0.01)
    assert at(200)["a: finer swings"] == pytest.approx(0.1 * 0.5**0.5, rel=0.02)
