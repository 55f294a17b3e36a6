import pytest


def repairs(answer):
    return [(r["repair"], r["fixed"], r["not_fixed"]) for r in answer["diagnoses"][0]["repairs"]]


def vote(answer, case_id):
    return next(case["vote"] for case in answer["cases"] if case["id"] == case_id)


def test_a_misleading_case_loses_influence_until_that_is_corrected(plant):
    plant.load([(0.2, 0.1, "imbalance", "", "")])
    first = plant.ask(0.25, 0.1)
    plant("retention", "all-knn")  # the confirmed case stays out, so only the record acts
    for _ in range(2):
        assert plant.confirm(first, "bearing wear")["state"] == "retired"
    assert vote(plant.ask(0.25, 0.1), 61) < vote(first, 61) - 0.1
    assert "Right in 0 of 1 confirmed votes: confidence factor 0.45" in plant("history", 61).out
    plant.confirm(first, "imbalance")
    assert "Right in 1 of 1 confirmed votes: confidence factor 1.00" in plant("history", 61).out
    plant("undo")
    plant("undo")
    assert plant.ask(0.25, 0.1)["cases"] == first["cases"]


def test_a_new_fault_is_not_held_against_the_nearest_cases(plant):
    answer = plant.ask(90, 90)
    plant.confirm(answer, "cavitation")
    assert "confirmed votes" not in plant("history", answer["cases"][0]["id"]).out


def test_a_failed_repair_then_one_that_worked(plant):
    plant.load([(30, 30, "leak", "Tighten", "")])
    answer = plant.ask(30, 30)
    for _ in range(2):
        plant.confirm(answer, "leak", "--repair", "Tighten", "--outcome", "not-fixed")
        plant.confirm(answer, "Leak", "--repair", "New seal", "--outcome", "fixed")
    assert repairs(plant.ask(30, 30)) == [("New seal", 1, 0), ("Tighten", 0, 1)]
    plant.confirm(answer, "leak", "--repair", "New hose", "--outcome", "fixed")
    assert repairs(plant.ask(30, 30)) == [("New hose", 1, 0), ("Tighten", 0, 1)]
    assert len(plant.cases()) == 62


def test_a_corrected_diagnosis_drops_the_mistaken_solution(plant):
    answer = plant.ask(0, 0)
    plant.confirm(answer, "imbalance", "--repair", "Balance", "--severity", "9 g")
    case = plant.confirm(answer, "bearing wear", "--repair", "New bearing")
    assert (case["id"], len(case["repairs"]), case["severity"]) == (61, 1, None)


@pytest.mark.parametrize(
    ("policy", "solved", "odd_one_out"),
    [
        ("all", "active", "active"),
        ("mistakes", "retired", "active"),
        ("drop4", "retired", "active"),
        ("all-knn", "active", "retired"),
        ("review", "review", "review"),
    ],
)
def test_policies_store_every_case(plant, policy, solved, odd_one_out):
    assert plant.json("retention", policy) == [{"retention": policy}]
    assert plant.confirm(plant.ask(0, 0), "bearing wear")["state"] == solved
    assert plant.confirm(plant.ask(10, 0), "looseness")["state"] == odd_one_out
    new_fault = plant.confirm(plant.ask(0, 10), "rub")
    assert new_fault["state"] == ("review" if policy == "review" else "active")
    assert len(plant.cases()) == 63


def test_drop4_refuses_a_case_that_would_mislead(plant):
    plant.load([(x, y, "imbalance", "", "") for x, y in [(5, 5), (5.1, 5), (5.05, 4.7)]])
    plant.load([(5.05, 5.2, "looseness", "", "")])
    plant("retention", "drop4")
    assert plant.confirm(plant.ask(5.05, 5), "looseness")["state"] == "retired"


def test_a_correction_is_judged_again(plant):
    plant("retention", "mistakes")
    answer = plant.ask(0, 0)
    assert plant.confirm(answer, "bearing wear")["state"] == "retired"
    assert plant.confirm(answer, "imbalance")["state"] == "active"


def test_review(plant):
    assert "Choose from" in plant("retention", "some", fails=True).err
    plant("retention", "review")
    for x in (0, 1):
        plant.confirm(plant.ask(x, 0), "bearing wear", "--repair", f"R{x}", "--outcome", "fixed")
    assert [case["id"] for case in plant.json("review")] == [61, 62]
    assert len(repairs(plant.ask(0, 0))) == 1
    plant("review", 61, fails=True)
    plant("review", "--accept", 61, 99, fails=True)
    assert plant.json("review", "--accept", 61) == [{"accepted": [61]}]
    assert plant.json("review", "--reject", 62) == [{"rejected": [62]}]
    assert plant.json("review") == []
    assert [name for name, *_ in repairs(plant.ask(0, 0))] == ["mend bearing wear", "R0"]
