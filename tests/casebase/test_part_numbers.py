import csv

import pytest

from casebase.bearing import check_orders, estimated_orders
from casebase.bearing.catalogue import Catalogue, published_parts
from casebase.bearing.designation import parse_designation


@pytest.mark.parametrize(
    "name",
    [
        *("SKF 6205-2RS C3", "6205ZZ", "6205 2Z/C3", "6205.0", "62052RS", "skf6205", "W 6205"),
        *("6205 (SKF)", "E2.6205-2Z", "2x 6205", "6205-2RS1/C3VL0241", "6205–2RSH", "6205 2Z"),
    ],
)
def test_spellings_of_one_bearing(name):
    found = Catalogue().look_up(name)
    assert (found.origin, found.orders["bpfo"], found.caution) == ("published", 3.5848, None)


@pytest.mark.parametrize(
    ("name", "kind", "bore", "angle"),
    [
        ("NU 205 ECP", "cylindrical", 25, 0),
        ("NJ2312", "cylindrical", 60, 0),
        ("22205 E", "spherical", 25, 10),
        ("230/500 CA/W33", "spherical", 500, 10),
        ("7310 BECBP", "angular", 50, 40),
        ("7205 C", "angular", 25, 15),
        ("3205 A", "double-row", 25, 30),
        ("2205", "self-aligning", 25, 10),
        ("32205", "tapered", 25, 14),
        ("608-2Z", "deep-groove", 8, 0),
        ("6303", "deep-groove", 17, 0),
        ("Acme 6310", "deep-groove", 50, 0),
        ("UCP 208", "deep-groove", 40, 0),
        ("ER-16K", "deep-groove", 25.4, 0),
    ],
)
def test_what_a_number_says(name, kind, bore, angle):
    size = parse_designation(name).size
    assert size.type.startswith(kind)
    assert (size.bore, size.contact_angle) == (bore, angle)
    for orders in estimated_orders(name):
        check_orders(orders, None)


@pytest.mark.parametrize(
    "name", ["", "SKF", "sleeve", "51105", "LM11949", "25580", "6205 / 6305", "620500", "62/00"]
)
def test_other_names_give_no_estimate(name):
    assert estimated_orders(name) == []
    assert Catalogue().look_up(name).origin == "unknown"


def test_the_makers_own_row_wins_and_another_is_named():
    look_up = Catalogue().look_up
    assert [look_up(f"{m} 6203").orders["bpfo"] for m in ("SKF", "FAG")] == [3.053, 3.0543]
    assert "SKF 6206, another maker's" in look_up("NTN 6206").caution
    assert "NU205, another design" in look_up("NU 205 ECP").caution
    assert look_up("6806").row.part == "61806"


def test_published_orders_are_among_the_estimates():
    standard = [part for part in published_parts() if part.designation.size]
    assert len(standard) == len(published_parts()) - 1
    for part in standard:
        assert any(
            all(each[k] == pytest.approx(part.orders[k], rel=0.02) for k in ("bpfo", "bpfi"))
            for each in estimated_orders(part.part)
        ), part.name


def test_our_table_agrees_with_its_source(data):
    with (data / "bearing-geometry" / "bearings.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 24
    for row in rows:
        found = Catalogue().look_up(f"{row['maker'].split(',')[0]} {row['part']}")
        stated = {k: float(row[k]) for k in ("bpfo", "bpfi", "bsf", "ftf") if row[k]}
        assert found.orders == pytest.approx(stated, abs=2e-4), row["part"]
        assert found.caution is None
