"""Readings that are kept as queries, each of them once."""

from dataclasses import replace

from casebase.store.queries import query_of
from cbr.answer import Answer
from cbr.engine.base import Base
from cbr.features.extract import Query


def keep_once(base: Base, answered: list[tuple[Query, Answer]]) -> list[Answer]:
    """The answers with their `query_id`: the old one, for evidence that was kept before."""
    if base.read_only:
        return [answer for _, answer in answered]
    with base.store.writing():
        return [
            replace(answer, query_id=query_id)
            if (query_id := query_of(base.store, query.evidence))
            else base.keep(query, answer)
            for query, answer in answered
        ]
