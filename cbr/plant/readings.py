"""Readings that are kept as queries, each of them once."""

from dataclasses import replace

from casebase.store.rows import evidence_row, to_json
from cbr.answer import Answer
from cbr.engine.base import Base
from cbr.features.extract import Query


def keep_once(base: Base, answered: list[tuple[Query, Answer]]) -> list[Answer]:
    """The answers with their `query_id`: the old one, for evidence that was kept before."""
    if base.store.read_only:
        return [answer for _, answer in answered]
    keys = [to_json(evidence_row(query.evidence)) for query, _ in answered]
    with base.store.writing():
        kept = dict(
            base.store.execute(
                "SELECT evidence, 'q' || id FROM queries"
                " WHERE evidence IN (SELECT value FROM json_each(?))",
                [to_json(keys)],
            )
        )
        for key, (query, answer) in zip(keys, answered, strict=True):
            if key not in kept:
                kept[key] = base.keep(query, answer).query_id
    return [
        replace(answer, query_id=kept[k]) for k, (_, answer) in zip(keys, answered, strict=True)
    ]
