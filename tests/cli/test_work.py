"""An investigation by command."""

TABLE = "diagnosis,repair,outcome,codes\nleak,Tighten,fixed,E1\nleak,New seal,fixed,E1\nclog,,,E2\n"


def test_from_the_first_report_to_the_repair_that_worked(shell):
    shell.load(TABLE)
    shell.ask("--machine", "P-1", "--codes", "E1 E7")
    shell.ask("--after", "q1", "--codes", "E1", "--correct")
    shell.ask("--after", "q1", "--codes", "E9")
    assert "--new" in shell.refused("confirm", "q1", "--diagnosis", "leek")
    shell("confirm", "q1", "--diagnosis", "leak", "--repair", "Tighten", "--outcome", "not-fixed")
    [work] = shell.json("work", "q3")
    assert (work["id"], work["stage"], work["case"]["codes"]) == ("q1", "failed", ["E1", "E9"])
    assert [each["repair"] for each in work["to_try"][0]["repairs"]] == ["New seal"]
    assert "the repair did not work" in str(shell("work"))
    assert "New seal" in str(shell("work", "q1"))
    assert shell.json("close", "q2", "--why", "sold")[0]["closed"]["why"] == "sold"
    assert shell.json("work") == []
    shell("close", "q1", "--reopen")
    assert len(shell.json("work", "--machine", "P-1")) == 1
    shell("confirm", "q3", "--diagnosis", "leak", "--repair", "New seal", "--outcome", "fixed")
    assert (shell.json("work"), len(shell.json("list"))) == ([], 4)
