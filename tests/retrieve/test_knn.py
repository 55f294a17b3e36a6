import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from casebase.model import Evidence
from cbr.kinds import extract
from cbr.library import Library
from cbr.retrieve.knn import WeightedNeighbours


@given(st.integers(0, 1000))
def test_neighbours_equal_an_exhaustive_search(seed):
    random = np.random.default_rng(seed)
    values, weights = random.normal(size=(30, 3)) * [1, 10, 100], random.random(3) + 0.1
    query = values[0] * 0.9
    values[1:][random.random((29, 3)) < 0.1] = np.nan
    library = Library.from_matrix(values, ["d"] * 30, list("abc"))
    retriever = WeightedNeighbours(dict(zip("abc", weights, strict=True))).bind({}, library)
    asked = extract(Evidence(measurements=dict(zip("abc", query.tolist(), strict=True))))
    found = retriever.retrieve(asked, library.active, k=4)
    gaps = np.nan_to_num(((values - query) / np.nanstd(values, axis=0)) ** 2, nan=2)
    distances = np.sqrt(gaps @ weights / weights.sum())[~np.isnan(values).all(axis=1)]
    assert np.sort(1 / found.similarities - 1) == pytest.approx(np.sort(distances)[:4])
