"""Asking and confirming, for the pages and the API alike."""

from dataclasses import replace
from functools import partial

from pydantic import TypeAdapter

from casebase.errors import ConflictError
from casebase.fields import fields_of
from casebase.model import Case, Evidence
from cbr.answer import Answer
from cbr.engine.answering import QueryOptions
from cbr.engine.base import Base
from cbr.engine.queries import KeptQuery, kept_query
from cbr.models.opinion import with_second_opinion
from cbr.web.site import Site

_ANSWER = TypeAdapter(Answer)


def ask(
    site: Site,
    base: Base,
    fields: dict[str, object],
    options: QueryOptions,
    after: str | None,
    keep: bool,
) -> tuple[Evidence, Answer]:
    """`after` names a kept query, to whose evidence the fields are added."""
    fields = {name: value for name, value in fields.items() if value not in (None, "")}
    if after:
        fields = fields_of(Case(kept_query(base, after).evidence, "")) | fields
    query = base.query(base.evidence(fields))
    options = replace(options, afterwards=partial(with_second_opinion, base))
    return query.evidence, site.workers.answers.submit(base.answer, query, options, keep).result()


def kept_answer(query: KeptQuery) -> Answer:
    return _ANSWER.validate_python(query.answer)


def confirm(
    site: Site, base: Base, query_id: str, revision: int | None, finding: dict[str, str | None]
) -> Case:
    """Confirming again corrects the case, so it takes the case's `revision`, as editing does."""
    with site.confirming:
        query = kept_query(base, query_id)
        if query.case_id and (case := base.case(query.case_id)).revision != revision:
            raise ConflictError(
                f"{query.id} is already confirmed as {case.diagnosis} (case {case.id}, revision"
                f" {case.revision}). Load it again to see that; then you can correct it."
            )
        others = {name: value or None for name, value in finding.items() if name != "diagnosis"}
        return base.confirm(query.id, finding["diagnosis"] or "", **others)
