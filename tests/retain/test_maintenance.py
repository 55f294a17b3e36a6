from dataclasses import dataclass, field

import numpy as np
import pytest

import cbr
from casebase.errors import ConflictError
from cbr.engine.maintenance import apply_pruning, preview_pruning
from cbr.library import Library
from cbr.progress import silent
from cbr.retain import graph
from cbr.retain.spellings import alike_spellings
from cbr.retrieve.knn import WeightedNeighbours

STRAY = (0.1, 0.1, "imbalance", "Wrong turn", "fixed")


def retired(preview):
    return {each["id"]: each["reason"] for each in preview["retire"]}


@pytest.mark.parametrize("method", ["drop4", "all-knn", "confidence"])
def test_preview_apply_and_undo(plant, method):
    plant.load([STRAY, (0.3, 0.3, "rare fault", "", "")])
    before, answer = plant.cases(), plant.ask(1, 1)
    [preview] = plant.json("maintain", "--method", method)
    assert plant.cases() == before
    assert retired(preview)[61] == "wrong"
    assert preview["held_out"]["after"] >= preview["held_out"]["before"] > 0.9
    plant("maintain", "--method", method, "--apply", "--as-of", preview["as_of"])
    assert plant.active() == before.keys() - retired(preview).keys()
    assert 62 in plant.active()
    assert (len(plant.active()) < 20) == (method == "drop4")
    [record] = plant.ask(10, 0)["diagnoses"][0]["repairs"]
    assert (record["repair"], record["fixed"]) == ("mend imbalance", 20)
    assert f"by {method}" in plant("undo").out
    assert plant.cases() == before
    assert plant.ask(1, 1)["cases"] == answer["cases"]


def test_pinned_cases_stay(plant):
    plant.load([STRAY])
    plant("pin", 61, *range(1, 11))
    plant("maintain", "--apply")
    assert plant.active() >= {61, *range(1, 11)}
    assert "pinned" in plant("review", "--reject", 61, fails=True).err
    back = min(set(range(1, 61)) - plant.active())
    plant("pin", back)
    assert back in plant.active()


def test_each_kind_of_evidence_keeps_its_diagnoses(plant):
    words = {"imbalance": "shakes at running speed", "looseness": "bolts rattle"}
    rows = [(f"{text} {n}", "", name) for name, text in words.items() for n in range(10)]
    rows += [("", f"{name[0]}1 X{n}", name) for name in words for n in range(10)]
    plant.load(rows, header="text,codes,diagnosis")
    plant("maintain", "--apply")
    assert len(plant.active()) < 40
    for name, text in words.items():
        for evidence in (["--text", text], ["--codes", f"{name[0]}1"]):
            assert plant.json("diagnose", *evidence)[0]["diagnoses"][0]["diagnosis"] == name


def test_a_stale_preview_is_refused(plant):
    with cbr.open("base.db") as base:
        preview = preview_pruning(base, "drop4")
        plant("remove", 1)
        with pytest.raises(ConflictError):
            apply_pruning(base, preview)
    assert "has changed" in plant("maintain", "--apply", "--as-of", preview.as_of, fails=True).err
    assert "Choose from" in plant("maintain", "--method", "ib9", fails=True).err
    assert len(plant.active()) == 59


@pytest.mark.parametrize("left", [0, 1, 2, 20])
def test_tiny_bases(plant, left):
    plant("remove", *range(left + 1, 61))
    plant("maintain", "--apply")
    plant("health")
    assert bool(plant.active()) == bool(left)


@dataclass(frozen=True)
class Spy(WeightedNeighbours):
    leaks: list = field(default_factory=list)

    def learn(self, library):
        return {"seen": set(library["id"])}

    def bind(self, learned, library):
        retriever = super().bind(learned, library)
        retrieve = retriever.retrieve

        def spying(query, allowed, *arguments, **options):
            [judged] = library["id"][~allowed]
            self.leaks.append(judged in learned["seen"])
            return retrieve(query, allowed, *arguments, **options)

        retriever.retrieve = spying
        return retriever


def test_no_case_is_judged_by_a_fit_that_saw_it(monkeypatch):
    monkeypatch.setattr(graph, "PART_SIZE", 20)
    library = Library.from_matrix(np.arange(50)[:, None], ["a", "b"] * 25, ["x"])
    spy = Spy()
    found = graph.NeighbourGraph.of(spy, library, silent)
    assert len(spy.leaks) >= 50
    assert not any(spy.leaks)
    assert set(found.parts) == {0, 1, 2}
    assert (found.parts[found.nearest(5).rows] == found.parts[:, None]).all()


def test_health(plant):
    random = np.random.default_rng(1)
    plant.load([STRAY, *[(10, 1, "imbalance", "", "")] * 2, (10, 1, "imbalanse", "", "")])
    plant.load((*random.normal(20, 1, 2), ["rub", "whirl"][n % 2], "", "") for n in range(40))
    [report] = plant.json("health", "--picture", "map.svg")
    assert [(s["id"], s["suggested"]) for s in report["mislabelled"]] == [(61, "bearing wear")]
    assert report["duplicates"] == [{"diagnosis": "imbalance", "ids": [62, 63]}]
    assert (report["conflicts"][0]["ids"], report["conflicts"][0]["identical"]) == ([62, 63, 64], 1)
    assert report["too_few"] == [{"diagnosis": "imbalanse", "ids": [64]}]
    assert report["conflicts"][0]["only_spelling"]
    assert report["too_few"][0] not in report["pivotal"]
    assert [pair["diagnoses"] for pair in report["confusable"]] == [["rub", "whirl"]]
    assert report["spellings"][0]["counts"] == {"imbalance": 23, "imbalanse": 1}
    assert "whirl (20)" in (plant.folder / "map.svg").read_text()
    assert "imbalance (23) | imbalanse (1)" in plant("health").out


@pytest.mark.parametrize(
    ("first", "second", "alike"),
    [
        ("outer race", "Outer-race.", True),
        ("bearing wear", "wear, bearing", True),
        ("bearing wear", "baering wear", True),
        ("bearing wear", "bearings wear", True),
        ("misalignment", "misalignement", True),
        ("déséquilibre", "desequilibre", True),
        ("inner race fault", "outer race fault", False),
        ("phase A short", "phase B short", False),
        ("Ball_007", "Ball_014", False),
        ("C1 +20%", "C1 -20%", False),
        ("motor fault", "rotor fault", False),
        ("变压器低温过热", "变压器高温过热", False),
        ("+", "-", False),
        ("brg fail", "bearing falure", True),
        ("spindle bearing fault", "SPNDL BRG", True),
        ("water in oil", "oil in water", False),
        ("high flow, low pressure", "low flow, high pressure", False),
    ],
)
def test_spellings(first, second, alike):
    assert alike_spellings([first, "other", second]) == [[first, second]] * alike
