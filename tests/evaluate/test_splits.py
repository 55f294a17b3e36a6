import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from casebase.errors import InputError
from cbr.evaluate import splits
from cbr.library import Library


def library(values, diagnoses, **columns):
    return Library.from_matrix(np.array(values, float)[:, None], list(diagnoses), ["x"], **columns)


CASES = st.lists(
    st.tuples(
        st.integers(0, 30),
        st.sampled_from("abc"),
        st.sampled_from([None, "m1", "M1", "m2", "m3"]),
        st.sampled_from([None, None, "s1", "s2", "s3"]),
        st.sampled_from([None, "2024-01-01", "2024-06-01", "2025-01-01"]),
    ),
    max_size=30,
).map(
    lambda cases: [(40, "a", "m1", None, "2023-01-01"), (41, "a", "m2", None, "2026-01-01"), *cases]
)


@given(CASES)
def test_no_split_lets_a_duplicate_a_window_a_machine_or_the_future_leak(cases):
    values, diagnoses, machines, sources, dates = zip(*cases, strict=True)
    cases = library(values, diagnoses, machine=machines, source=sources, date=dates)
    by_machine = splits.by_group(cases, [m and m.lower() for m in machines], "machine")
    by_time = splits.by_time(cases)
    whole = [splits.default_split(cases), splits.k_fold(cases), splits.leave_one_out(cases)]
    for split in [*whole, by_machine, by_time]:
        for training, held in split:
            for one in held:
                for other in training:
                    assert values[one] != values[other]
                    assert sources[one] is None or sources[one] != sources[other]
                    if split is by_machine and machines[one] and machines[other]:
                        assert machines[one].lower() != machines[other].lower()
                    if split is by_time:
                        assert dates[other] < dates[one]
        if split is not by_time:
            assert sorted(row for _, held in split for row in held) == list(range(len(cases)))


def test_the_default_holds_out_each_machine_in_any_spelling():
    cases = library(range(6), "ababab", machine=["P 1", "p1", "P2", "P2", "P3", "P3"])
    split = splits.default_split(cases)
    assert sorted(held.tolist() for _, held in split) == [[0, 1], [2, 3], [4, 5]]
    assert not split.notes


@pytest.mark.parametrize(
    ("machines", "why"), [([None] * 10, "Fewer than two"), ("mn" * 5, "on two machines")]
)
def test_the_default_says_when_it_cannot_split_by_machine(machines, why):
    split = splits.default_split(library(range(10), "ab" * 5, machine=machines))
    assert split.description == "5-fold"
    assert why in split.notes[0]


def test_a_code_that_recurs_on_another_machine_is_no_duplicate():
    cases = library([np.nan] * 3, "aaa", machine="mmn", codes=[("E1",)] * 3)
    first, second, third = splits.inseparable(cases)
    assert first == second != third


def test_one_shared_reading_does_not_merge_all_the_machines():
    cases = library([0, 1, 0, 2, 0, 3], "aaaaaa", machine="mmnnoo")
    split = splits.default_split(cases)
    assert len(split) == 3
    assert all(len(training) == 2 for training, _ in split)
    assert "left out" in split.notes[0]


def test_a_diagnosis_on_one_machine_is_not_testable():
    cases = library(range(4), "abac", machine="mmnn")
    assert splits.default_split(cases).testable(cases.labels).tolist() == [True, False] * 2


def test_splits_that_cannot_be_made_say_why():
    cases = library(range(4), "abab")
    with pytest.raises(InputError, match="date"):
        splits.by_time(cases)
    with pytest.raises(InputError, match="two different values"):
        splits.by_group(cases, "xxxx", "load")
    with pytest.raises(InputError, match="2 or more"):
        splits.k_fold(cases, 1)
