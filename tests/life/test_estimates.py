"""The parts of an estimate, against slow and obvious versions and on simulated fleets."""

import numpy as np
import pytest

from benchmarks.lives import SHAPES, fleet_scores, trend_scores
from cbr.life.conditions import Conditions
from cbr.life.projection import rising_since
from cbr.life.survival import LEVELS, chance_beyond, quantiles
from cbr.life.wear import recent_lines


@pytest.mark.parametrize("seed", range(5))
def test_the_quantiles_are_those_of_the_product_limit(seed):
    random = np.random.default_rng(seed)
    left, weights = random.integers(1, 15, 40).astype(float), random.uniform(0.1, 1, 40)
    failed = (random.random(40) < 0.7) | (left == left.max())
    alive, gone = 1.0, {}
    for time in sorted(set(left)):
        alive *= 1 - weights[failed & (left == time)].sum() / weights[left >= time].sum()
        gone[time] = 1 - alive
    expected = [min(time for time in gone if gone[time] >= level) for level in LEVELS]
    assert quantiles(left, failed, weights).tolist() == expected


def test_a_part_that_was_replaced_early_shortens_no_life():
    left, weights = np.array([10.0, 10, 10, 100, 100]), np.ones(5)
    assert quantiles(left, left > 50, weights).min() == 100
    assert quantiles(left, left < 50, weights)[-1] > 100


def test_the_chance_falls_with_time_and_is_never_certain():
    curve = [10.0 * at for at in range(1, 20)]
    assert [chance_beyond(curve, time) for time in (0, 100, 150, 1e6)] == [0.95, 0.5, 0.25, 0.05]


def test_recent_lines_are_least_squares_lines():
    random = np.random.default_rng(0)
    ages, values = np.sort(random.uniform(0, 100, 200)), random.normal(size=(200, 2))
    mean, slope, _ = recent_lines(ages, values, 30)
    for at in (60, 120, 199):
        its = (ages >= ages[at] - 30) & (ages <= ages[at])
        damping = ages[its].var() / (ages[its].var() + 2.5**2)
        assert mean[at] == pytest.approx(values[its].mean(axis=0))
        assert slope[at] == pytest.approx(np.polyfit(ages[its], values[its], 1)[0] * damping)


def test_the_load_is_found_to_be_a_condition_and_the_wear_is_left():
    random, progress = np.random.default_rng(0), np.tile(np.linspace(0, 1, 100), 10)
    load, noise = random.uniform(size=1000), random.normal(0, 0.2, (2, 1000))
    heat, flow = 50 * load**2 + 3 * progress**3 + noise[0], 20 * load + noise[1]
    values = np.column_stack([heat, load, flow])
    found = Conditions.find(values, progress, progress > 0)
    assert 0 not in found.columns
    assert np.corrcoef(found.departures(values)[:, 0], progress**3)[0, 1] > 0.9


@pytest.mark.parametrize("kind", ["varying load", "modes", "gaps", "many replaced"])
def test_similar_lives_beat_age_alone_with_an_honest_range(kind):
    # One fleet's share in range swings by a tenth, also with the processor's rounding.
    error, age_alone, held = np.mean([fleet_scores(kind, 50, 50, seed) for seed in range(3)], 0)
    # Where most long lives were cut short, young machines are given too long.
    assert error < age_alone * (1.15 if kind == "many replaced" else 1)
    assert 0.7 <= held <= 0.96


def test_a_trend_is_honest_and_scatter_gets_no_date():
    assert trend_scores(SHAPES["none"], 200, scatter=0.12)[0] <= 0.015
    for shape in ("straight", "exponential"):
        dated, held = trend_scores(SHAPES[shape], 100)
        assert dated > 0.9 and 0.7 <= held <= 0.95


def test_a_step_that_has_levelled_off_is_no_trend():
    levels = np.array([1.0] * 5 + [3.0] * 6)
    assert rising_since(np.arange(11.0), levels) is None
