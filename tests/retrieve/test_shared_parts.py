import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbr.folds import assign_folds, joined, stratified_sample, validation_groups
from cbr.library import Library
from cbr.retrieve.ranking import best_rows
from cbr.similarity.term_index import TermIndex


def test_groups_are_by_machine_else_by_source_else_by_row():
    library = Library.from_matrix(
        np.array([[1], [2], [3], [4], [5], [6], [7], [8], [8]]),
        list("aaabbbccc"),
        ["x"],
        machine=["P1", "p 1", "P2", "P3", "P3", "P3", None, None, None],
        source=[None, None, None, "s", "s", "t", "u", "u", "u"],
    )
    assert validation_groups(library).tolist() == [0, 0, 2, 3, 3, 5, 6, 7, 7]


def test_links_chain():
    assert joined(np.array([0, 0, 1, 1, -1]), np.array([-1, 0, 0, -1, -1])).tolist() == [0] * 4 + [
        4
    ]


@given(st.integers(0, 1000))
def test_folds_keep_groups_whole_and_spread_each_diagnosis(seed):
    groups = np.random.default_rng(seed).permutation(np.arange(60) % 12)
    folds = assign_folds(groups % 4, groups, 3, seed)
    assert all(len(set(folds[groups == group])) == 1 for group in range(12))
    assert all(len(set(folds[groups % 4 == label])) == 3 for label in range(4))


def test_a_sample_is_in_proportion_but_keeps_rare_diagnoses():
    labels = np.repeat([0, 1, 2], [6000, 3000, 3])
    assert np.bincount(labels[stratified_sample(labels, 303)]).tolist() == [200, 100, 3]


@given(st.permutations([0] * 30 + [1] * 9 + [2]))
def test_tied_cases_vote_in_proportion_in_any_order(labels):
    labels = np.array(labels)
    rows, stands_for = best_rows(np.ones(40), labels, 5)
    assert np.bincount(labels[rows], stands_for) == pytest.approx(np.array([30, 9, 1]) / 8)


terms = st.sets(st.sampled_from("abcdef"), min_size=1)


@given(st.lists(terms, min_size=1, max_size=8), terms)
def test_cosines_equal_those_of_dense_vectors(cases, query):
    present = np.array([[term in case for term in "abcdef"] for case in [*cases, query]])
    vectors = present * (1 + np.log((1 + len(cases)) / (1 + present[:-1].sum(axis=0))))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = TermIndex.of(cases).cosines({term: {term: 1} for term in query})
    assert cosines == pytest.approx(vectors[:-1] @ vectors[-1])
