import csv
import shutil
from dataclasses import replace

import pytest

from casebase.errors import InputError
from cbr import Base, wording
from cbr.engine import case_rows, memory, words
from cbr.features import sentence_model

ORDERS = [
    ("Press", "cylinder seal", "repl seal kit", ["hyd cyl leak", "cyl lkg at rod"]),
    ("Press", "blocked filter", "repl fltr", ["fltr dp high", "low flow, strainer blkd"]),
    ("Conveyor", "gearbox leak", "topped up", ["gbx oil leak", "oil dripping from gbx"]),
    ("Conveyor", "overload", "cleared jam", ["mtr tripped o/l", "hi amps mtr trip"]),
    ("Pump", "worn bearing", "repl brg", ["DE brg hot", "brg rumbling"]),
]


def write(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(
            [["machine", "machine_type", "diagnosis", "repair", "text"], *rows]
        )
    return path


def rows_of(type_of=lambda number, its: its):
    return [
        [f"{type_of(number, its)} {number}", type_of(number, its), diagnosis, repair, text]
        for its, diagnosis, repair, texts in ORDERS
        for text in texts
        for number in range(6)
    ]


@pytest.fixture
def base(tmp_path):
    with Base.open(tmp_path / "plant.db", create=True) as opened:
        opened.import_table(write(tmp_path / "orders.csv", rows_of()))
        yield opened


def ask(base, text, **fields):
    return base.diagnose(text=text, keep=False, **fields)


def offered(answer):
    return [each.diagnosis for each in answer.diagnoses]


@pytest.mark.parametrize(
    ("text", "diagnosis"),
    [
        ("oil dripping from ram", "cylinder seal"),
        ("motor overload tripping", "overload"),
        ("the drive end has been running hot since this morning", "worn bearing"),
        ("jammed", "overload"),  # only its repair says so
    ],
)
def test_plain_words_find_shorthand(base, text, diagnosis):
    answer = ask(base, text)
    assert offered(answer)[0] == diagnosis
    assert answer.status != "unknown"


def test_reasons_are_whole_words_of_the_same_meaning(base):
    answer = ask(base, "motor overload tripping")
    assert offered(answer) == ["overload"]
    said = {wording.reason(why) for why in answer.cases[0].why}
    assert 'word overload: written "o/l" in that case' in said
    assert 'word tripping: written "tripped" in that case' in said


@pytest.mark.parametrize("text", ["the coffee machine is out of milk", "my password has expired"])
def test_off_topic_text_is_unknown(base, text):
    assert ask(base, text).status == "unknown"


def test_one_everyday_word_in_common_is_no_likeness(base):
    for _ in range(3):
        base.add(diagnosis="worn seal", text="milk leak at pump")
    assert ask(base, "the coffee machine is out of milk").status == "unknown"
    assert offered(ask(base, "milk dripping since lunch"))[0] == "worn seal"


@pytest.mark.parametrize("known_by", [{"machine_type": "press"}, {"machine": "Press 2"}])
def test_a_press_is_not_offered_a_conveyors_leak(base, known_by):
    assert offered(ask(base, "oil leak"))[0] == "gearbox leak"
    answer = ask(base, "oil leak", **known_by)
    assert offered(answer)[0] == "cylinder seal"
    assert {case.machine_type for case in answer.cases} == {"Press"}
    assert any("Conveyor" in warning for warning in answer.warnings)


def test_other_types_vote_where_its_own_has_nothing_alike(base):
    assert offered(ask(base, "mtr tripped", machine_type="Pump"))[0] == "overload"
    assert offered(ask(base, "oil leak", machine_type="Crane"))[0] == "gearbox leak"


def test_a_type_that_tells_nothing_changes_nothing(tmp_path):
    with Base.open(tmp_path / "plant.db", create=True) as base:
        base.import_table(write(tmp_path / "orders.csv", rows_of(lambda n, _: "AB"[n % 2])))
        typed, plain = ask(base, "oil leak", machine_type="A"), ask(base, "oil leak")
    assert [(c.id, c.vote) for c in typed.cases] == [(c.id, c.vote) for c in plain.cases]


def test_an_entry_counts_at_once_and_can_be_undone(base):
    before = ask(base, "Bertha")
    words.add_entries(base, {"Bertha": "hyd cyl"})
    with Base.open(base.path) as other:
        for each in base, other:
            assert offered(ask(each, "Bertha"))[0] == "cylinder seal"
    base.undo()
    assert ask(base, "Bertha") == before
    assert before.status == "unknown"


def test_a_shipped_entry_can_be_turned_off_and_on_again(base):
    for status in "unknown", "uncertain":
        words.remove_entries(base, ["ram"])
        assert (ask(base, "ram").status == "unknown") == (status == "unknown")
    with pytest.raises(InputError, match="no other meaning"):
        words.remove_entries(base, ["zither"])


def test_a_table_of_entries_names_its_bad_row(base, tmp_path):
    (table := tmp_path / "words.csv").write_text("phrase,meaning\nBB,press\nbb,pump\n")
    with pytest.raises(InputError, match=r"row 3.*two meanings"):
        words.read_entries(base.attach(str(table)))


def test_the_copy_of_a_large_base_gives_the_same_answers(base, monkeypatch):
    for module in case_rows, memory:
        monkeypatch.setattr(module, "COPY_AFTER", 20)
    both = base.add(diagnosis=["overload", "worn bearing"], text="mtr hot", codes="E1 E2", heat=9)
    ask(base, "oil leak")
    assert both.id in case_rows.copied_rows(base.store).columns["id"]
    base.edit(1, {"text": "platen creeping"})
    base.remove(2, both.id)
    base.add(diagnosis="overload", text="gantry stalls", heat=3)
    texts = ["platen creeping", "gantry", "hyd cyl leak", "mtr hot"]
    with Base.open(base.path) as fresh:
        assert fresh.library()["text"].tolist() == base.library()["text"].tolist()
        answers = [ask(fresh, text) for text in texts]
    assert answers[0].cases[0].id == 1
    base.check(clear=True)
    with Base.open(base.path) as anew:
        assert [ask(anew, text) for text in texts] == answers


def test_a_base_with_embeddings_answers_where_the_model_is_absent(base, tmp_path, monkeypatch):
    monkeypatch.setenv("CBR_MODELS", str(tmp_path / "none"))
    with pytest.raises(InputError, match="embeddings"):
        words.use_embeddings(base, True)
    before = ask(base, "oil leak")
    with base.changing("settings") as change:
        change.put("settings", "embeddings", True)
    answer = ask(base, "oil leak")
    assert "by its words alone" in answer.warnings[0]
    assert replace(answer, warnings=before.warnings) == before


@pytest.mark.full
def test_the_sentence_model_finds_words_that_the_glossary_lacks(base, tmp_path, monkeypatch):
    monkeypatch.setenv("CBR_MODELS", str(tmp_path / "downloaded"))
    folder = sentence_model.fetch_model()
    monkeypatch.setenv("CBR_MODELS", str(tmp_path / "copied"))
    copy = sentence_model.fetch_model(folder)
    assert offered(ask(base, "petroleum"))[:1] != ["gearbox leak"]
    words.use_embeddings(base, True)
    assert offered(ask(base, "petroleum"))[0] == "gearbox leak"
    assert ask(base, "the coffee machine is out of milk").status == "unknown"

    embedded, vector = [], sentence_model.SentenceModel.vector
    monkeypatch.setattr(
        sentence_model.SentenceModel,
        "vector",
        lambda *both: embedded.append(both[1]) or vector(*both),
    )
    base.add(diagnosis="overload", text="gantry stalls")
    with Base.open(base.path) as fresh:
        fresh.refresh()
    assert sorted(embedded) == ["gantry stop", "gantry stop. overload"]
    assert str(tmp_path).encode() not in base.path.read_bytes()

    (folder / "model.onnx").write_bytes(b"cut short")
    with pytest.raises(InputError, match="cannot be read"):
        sentence_model.fetch_model(folder)
    assert not ask(base, "oil leak").warnings
    shutil.rmtree(copy)
    with Base.open(base.path) as elsewhere:
        assert "cbr embeddings fetch" in ask(elsewhere, "oil leak").warnings[0]


@pytest.mark.parametrize("method", ["learned", "knn"])
def test_texts_without_words_or_spaces_and_cases_without_text(tmp_path, method):
    with Base.open(tmp_path / "plant.db", create=True) as base:
        base.add(diagnosis="seal", text="???")
        assert ask(base, "!!", method=method).status == "unknown"
        base.add(diagnosis="bearing", text="电机轴承过热", heat=90)
        base.add(diagnosis="belt", heat=20)
        assert offered(ask(base, "轴承很热", method=method))[0] == "bearing"
        assert ask(base, "轴承", heat=20, method=method).cases
