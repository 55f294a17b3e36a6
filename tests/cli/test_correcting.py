def test_an_edit_says_what_it_did(shell):
    for _ in range(2):
        shell("add", "--diagnosis", "outer race", "--text", "hums")
    assert "Nothing was changed" in shell("edit", 1, "--text", "hums").out
    assert "1 other case" in shell("edit", 1, "--diagnosis", "Outer Race").out
    assert "Did you mean 'Outer Race'" in shell("edit", 1, "--diagnosis", "outer rcae").err


def test_the_history_shows_a_long_note_in_part_or_whole(shell):
    long = "Opened and looked at. " * 30
    shell("add", "--diagnosis", "rub", "--set", f"notes={long}Dry.")
    shell("edit", 1, "--set", f"notes={long}Wet.")
    brief = shell("history", 1)
    assert ("Dry. ->" in brief.out, long in brief.out, "--full" in brief.err) == (True, False, True)
    assert f"{long}Wet." in shell("history", 1, "--full").out


def test_removed_cases_are_listed_until_they_are_purged(shell):
    for name in "abc":
        shell("add", "--diagnosis", name, "--text", "hums")
    shell("remove", 1, 2)
    shell("purge", 1, "--yes")
    assert [case["id"] for case in shell.json("list", "--removed")] == [2]
