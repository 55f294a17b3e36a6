import subprocess
import sys

import numpy as np
import pytest

from cbr.retrieve.search.art import ArtNetwork
from cbr.retrieve.search.som import SelfOrganisingMap


def network_of(*cases, vigilance=0.85):
    network = ArtNetwork(vigilance)
    for case in cases:
        network.learn(case)
    return network


def test_art_worked_example():
    network = network_of([3, 4])
    assert network.winner([3, 4.5]) == (0, pytest.approx(0.9))
    assert network.winner([3, 5]) == (0, pytest.approx(0.8))
    assert network.is_novel([3, 5]) and not network.is_novel([3, 4.5])
    assert network_of([3, 4], [3, 4.5]).centres.tolist() == [[3, 4.25]]
    assert network_of([3, 4], [3, 5]).centres.tolist() == [[3, 4], [3, 5]]


def test_art_zero_node_and_ties():
    assert network_of([0, 0]).winner([0, 0]) == (0, 1)
    assert network_of([0, 0]).winner([0, 0.01]) == (0, 0)
    assert network_of([0, 0], [0, 0], [0, 0.01]).members.tolist() == [0, 0, 1]
    assert network_of([1, 0], [0, 1]).winner([1, 1])[0] == 0
    assert network_of([1, 0], [0, 1], [0.5, 0.5], vigilance=0.2).members.tolist() == [0, 1, 0]


def test_art_learns_what_its_winner_says_also_after_saving():
    table = np.random.default_rng(0).random((200, 3))
    network = network_of(table[0])
    for case in table[1:]:
        network = ArtNetwork.from_arrays(network.to_arrays())
        expected = len(network.centres) if network.is_novel(case) else network.winner(case)[0]
        assert network.learn(case) == expected
    np.testing.assert_equal(ArtNetwork().learn_all(table), network.members)
    for node, centre in enumerate(network.centres):
        np.testing.assert_allclose(centre, table[network.members == node].mean(axis=0))


def test_art_candidates_widen_to_k():
    network = network_of([1, 0], [0, 1], [1, 0.01], [0.7, 0.7])
    found = [network.candidates([1, 0.1], k).tolist() for k in (1, 3, 9)]
    assert found == [[0, 2], [0, 2, 3], [0, 1, 2, 3]]


def test_map_keeps_clusters_apart_also_after_saving():
    rng = np.random.default_rng(0)
    cluster = np.arange(3000) // 1000
    table = np.eye(3)[cluster] * 10 + rng.normal(size=(3000, 3))
    som = SelfOrganisingMap.from_arrays(SelfOrganisingMap.train(table, (4, 6)).to_arrays())
    assert som.shape == (4, 6)
    nearest = np.linalg.norm(table[:, None] - som.centres, axis=2).argmin(axis=1)
    np.testing.assert_equal(som.members, nearest)
    for row in (0, 1500, 2999):
        found = som.candidates(table[row], 300)
        assert row in found and len(found) >= 300
        assert set(cluster[found]) == {cluster[row]}
    som.add(table[:1])
    assert 3000 in som.candidates(table[0], 1)


def test_querying_a_network_needs_no_compiler():
    code = "import sys; from cbr.retrieve.search import art, som; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
