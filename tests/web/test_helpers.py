"""Queries that crowd in are answered by helper processes."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import pytest

import cbr
from cbr.engine.answering import QueryOptions
from cbr.engine.base import Base
from cbr.engine.keeper import Keeper
from cbr.web.helpers import Answers

pytestmark = pytest.mark.full


@pytest.fixture
def base(tmp_path):
    with cbr.open(tmp_path / "base.db", create=True) as opened:
        opened.add(diagnosis="worn seal", codes="E101")
        opened.add(diagnosis="cavitation", codes="E204")
        yield opened


@pytest.fixture
def answers(base):
    crowded = Answers(base, helpers=1)
    crowded._under_way = 1
    crowded.start_helpers()
    assert crowded._ready.wait(timeout=300)
    yield crowded
    crowded.stop()


def ask(answers, base, codes, keep=False):
    return answers.answer(base, base.query(base.evidence({"codes": codes})), QueryOptions(), keep)


@contextmanager
def not_here():
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(Base, "answer")
        yield


def test_a_helper_gives_the_same_answer_and_sees_each_change(answers, base):
    expected = base.diagnose(codes="E204", keep=False)
    with not_here():
        assert ask(answers, base, "E204") == expected
        kept = ask(answers, base, "E999", keep=True)
    base.confirm(kept.query_id, "loose foot")
    with not_here():
        assert ask(answers, base, "E999").diagnoses[0].diagnosis == "loose foot"


def test_no_answer_is_lost_with_a_helper(answers, base):
    os.kill(answers._pool.schedule(os.getpid).result(), signal.SIGKILL)
    assert ask(answers, base, "E101").diagnoses[0].diagnosis == "worn seal"


def test_a_query_that_cannot_be_kept_takes_no_other_with_it(base):
    query = base.query(base.evidence({"codes": "E101"}))
    keeping = partial(base.keep, query, base.answer(query, QueryOptions(), keep=False))

    def failing():
        raise ValueError("refused")

    keeper = Keeper(base)
    with ThreadPoolExecutor(9) as clients:
        sent = [clients.submit(keeper.with_others, each) for each in [*[keeping] * 8, failing]]
    keeper.stop()
    assert isinstance(sent.pop().exception(), ValueError)
    assert {each.result().query_id for each in sent} == {f"q{n}" for n in range(1, 9)}
