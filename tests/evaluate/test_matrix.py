import json
from dataclasses import asdict

import numpy as np

import cbr
from cbr.evaluate.matrix import FeatureMatrix


def test_columns_come_from_the_training_cases_alone(tmp_path):
    with cbr.open(tmp_path / "base.db", create=True) as base:
        base.add(diagnosis="a", heat=1, oil="dark", codes="E1 E2")
        base.add(diagnosis="b", heat=5, oil="clear")
        base.add(diagnosis="b", oil="milky", codes="E2 E9", noise=3)
        library = base.library()
        fitted = FeatureMatrix.fit(library.take(np.arange(2)))
        features = FeatureMatrix(**json.loads(json.dumps(asdict(fitted))))
        matrix = features.transform(library)
        asked = np.vstack([features.transform_query(library.query(row)) for row in range(3)])
    assert features.names == ["heat", "oil=clear", "oil=dark", "code e1", "code e2"]
    np.testing.assert_array_equal(matrix, [[1, 0, 1, 1, 1], [5, 1, 0, 0, 0], [np.nan, 0, 0, 0, 1]])
    np.testing.assert_array_equal(asked, matrix)
    assert features.filled(matrix)[2, 0] == 3
