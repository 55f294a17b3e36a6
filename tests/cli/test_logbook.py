def test_a_logbook_of_problems_and_actions_answers_with_past_actions(cli, data):
    logbook = data / "maintnet-aviation" / "maintnet_aviation_dataset_deidentified.csv"
    done = cli("import", "b.db", logbook, "--map", "PROBLEM=text", "--map", "ACTION=repair")
    assert "6,169 cases" in done.out
    assert "stands in" in done.err
    [answer] = cli("diagnose", "b.db", "--text", "#2 intak gskt leeking", "--json").json
    assert answer["status"] == "uncertain"
    best = answer["diagnoses"][0]
    assert "GASKET" in best["diagnosis"]
    assert best["repairs"][0]["repair"] == best["diagnosis"]
