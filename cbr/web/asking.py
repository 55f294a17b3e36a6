"""Asking and confirming, for the pages and the API alike."""

from dataclasses import replace
from functools import partial

from pydantic import TypeAdapter

from casebase.changed import changed
from casebase.errors import ConflictError
from casebase.findings import diagnoses_of
from casebase.model import Case, Evidence, diagnosis_key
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
        before, known = Case(kept_query(base, after).evidence, ""), base.measurement_types()
        evidence = changed(before, fields, base.attach, known, solved=False).evidence
    else:
        evidence = base.evidence(fields)
    query = base.query(evidence)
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
                f"{query.id} is already confirmed as {diagnoses_of(case)} (case {case.id},"
                f" revision {case.revision}). Load it again to see that; then you can correct it."
            )
        # The form holds one finding: the first, unless it names another. The rest stay.
        names = [each.diagnosis for each in case.findings] if query.case_id else [""]
        keys, named = list(map(diagnosis_key, names)), finding["diagnosis"] or ""
        at = keys.index(diagnosis_key(named)) if diagnosis_key(named) in keys else 0
        names[at] = named
        details = {
            name: [value or None if place == at else None for place in range(len(names))]
            for name, value in finding.items()
            if name not in ("diagnosis", "notes")
        }
        return base.confirm(query.id, names, notes=finding.get("notes") or None, **details)
