"""What a method or a baseline says about queries that it has not learned from."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from casebase.errors import InputError
from cbr.answer import Answer, Status
from cbr.diagnoser import Diagnoser
from cbr.features.extract import Query
from cbr.library import Library, combination
from cbr.retrieve.method import Method
from cbr.reuse.vote import count_votes


class Neighbour(NamedTuple):
    case: int
    diagnosis: str
    similarity: float
    vote: float


@dataclass(frozen=True)
class Reply:
    ranked: list[str]  # diagnoses, best first; faults that are present together have one name
    confidence: float  # in the first of them
    status: Status | None = None  # a baseline has none
    neighbours: list[Neighbour] | None = None  # most similar first; a forest has none
    refusal: str | None = None  # why there is no answer
    faults: tuple[str, ...] = ()  # the single faults of the first, if it has several

    @property
    def found(self) -> set[str]:
        return set(self.faults or self.ranked[:1])


def method_replies(
    method: Method, training: Library, queries: Iterable[Query], top: int
) -> list[Reply]:
    """The answers that a base of the training cases would give, with `top` neighbours or more."""
    diagnoser = Diagnoser.fit(method, training)
    return [_reply(diagnoser, query, top) for query in queries]


def _reply(diagnoser: Diagnoser, query: Query, top: int) -> Reply:
    try:
        answer = diagnoser.answer(query, explain=False)
    except InputError as error:
        return Reply([], 0.0, "unknown", [], str(error))
    if not answer.diagnoses:
        return Reply([], 0.0, answer.status, [], " ".join(answer.warnings))
    neighbours = [
        Neighbour(c.id, combination([c.diagnosis or "", *c.also]), c.similarity, c.vote)
        for c in answer.cases
    ]
    if len(neighbours) < top:
        voters = {each.case for each in neighbours}
        others = [each for each in _nearest(diagnoser, query, top) if each.case not in voters]
        neighbours = sorted(neighbours + others, key=lambda each: -each.similarity)
    guesses = guesses_of(answer)
    sure = [each.confidence for each in answer.findings]
    return Reply(
        list(map(combination, guesses)),
        min(sure) if sure[1:] else answer.diagnoses[0].confidence,
        answer.status,
        neighbours,
        faults=guesses[0] if guesses[0][1:] else (),
    )


def guesses_of(answer: Answer) -> list[tuple[str, ...]]:
    """The sets of faults that an answer holds possible, best first, whatever its status."""
    votes: defaultdict[str, dict[tuple[str, ...], float]] = defaultdict(dict)
    for case in answer.cases:
        if case.diagnosis:
            its, faults = votes[case.diagnosis], tuple(sorted({case.diagnosis, *case.also}))
            its[faults] = its.get(faults, 0) + case.vote
    guesses = [tuple(sorted({each.diagnosis for each in answer.findings}))]
    for rival in answer.diagnoses:
        its = votes[rival.diagnosis] or {(rival.diagnosis,): 0}
        guesses += sorted(its, key=its.__getitem__, reverse=True)
    return list(dict.fromkeys(filter(None, guesses)))


def _nearest(diagnoser: Diagnoser, query: Query, count: int) -> list[Neighbour]:
    library = diagnoser.library
    found = diagnoser.retriever.retrieve(query, library.active, count, explain=False)
    found = count_votes(found, library).retrieval
    return [
        Neighbour(int(library["id"][row]), library["diagnosis"][row], round(similarity, 4), 0.0)
        for row, similarity in zip(found.rows, found.similarities.tolist(), strict=True)
    ]
