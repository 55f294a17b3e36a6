import cbr
from cbr.engine.answering import QueryOptions
from cbr.simulate.plant_records import new_records, plant_records


def test_each_kind_of_new_record_finds_its_fault(tmp_path):
    cases = list(plant_records())
    assert cases == list(plant_records())
    assert all(case.simulated for case in cases)
    assert any(c.evidence.series and c.evidence.codes and c.evidence.text for c in cases)
    with cbr.open(tmp_path / "plant.db", create=True) as base:
        assert base.import_cases(cases, "records").added == 60
        kinds = []
        for case in new_records():
            assert case.evidence not in [stored.evidence for stored in cases]
            query = base.query(case.evidence)
            assert base.answer(query, QueryOptions("knn")).diagnoses[0].diagnosis == case.diagnosis
            kinds += query.kinds
    assert kinds == ["codes", "series", "measurements", "text"]
