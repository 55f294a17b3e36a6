"""Results as pandas DataFrames."""

from collections.abc import Iterable
from dataclasses import asdict, is_dataclass
from typing import TYPE_CHECKING, Any

from casebase.errors import InputError
from casebase.flattened import fields_of
from casebase.model import CODES, Case
from cbr.answer import Answer
from cbr.library import combination

if TYPE_CHECKING:
    from pandas import DataFrame


def to_frame(results: Any) -> "DataFrame":
    """A row for each answer, case, method or candidate. It needs pandas.

    Parameters
    ----------
    results
        Answers, which keep the index of a frame that was asked; cases, which get the columns
        of the case table and their numbers as the index; an answer's `cases`, `diagnoses` or
        `findings`; an evaluation; or a ranking of models.

    Examples
    --------
    >>> import cbr
    >>> with cbr.open("plant.db", create=True) as base:
    ...     _ = base.add(diagnosis="worn seal", heat=61.5)
    ...     to_frame(base.cases())
       diagnosis  heat
    1  worn seal  61.5
    """
    try:
        import pandas as pd
    except ImportError:
        raise InputError("Frames need pandas: pip install 'cbr-diagnosis[pandas]'") from None
    if hasattr(results, "to_dicts"):
        frame = pd.DataFrame(results.to_dicts())
        return frame.set_index("method" if "method" in frame else "name")
    listed = list(results) if isinstance(results, Iterable) else [results]
    frame = pd.DataFrame(list(map(_row, listed)))
    if (labels := getattr(results, "row_labels", None)) is not None:
        frame.index = labels
    if listed and all(isinstance(each, Case) for each in listed):
        frame.index = [case.id for case in listed]
        if "date" in frame:
            frame["date"] = pd.to_datetime(frame["date"], format="ISO8601")
    return frame


def _row(result: object) -> dict[str, Any]:
    if isinstance(result, Answer):
        return _answer_row(result)
    if isinstance(result, Case):
        fields = fields_of(result)
        fields.pop("case_uuid", None)  # it marks an export, whose text is escaped
        return fields | ({CODES: list(result.evidence.codes)} if CODES in fields else {})
    if not is_dataclass(result) or isinstance(result, type) or hasattr(result, "diagnose"):
        raise InputError(
            f"A {type(result).__name__} does not make a row. Give answers, cases or an evaluation."
        )
    return asdict(result)


def _answer_row(answer: Answer) -> dict[str, Any]:
    """An `unknown` answer names nothing. Faults that are present together have one name."""
    findings, opinion = answer.findings, answer.second_opinion
    nearest = next(iter(answer.voters), None)
    return {
        "query_id": answer.query_id,
        "status": answer.status,
        "diagnosis": combination(each.diagnosis for each in findings) or None,
        "confidence": min((each.confidence for each in findings), default=None),
        "repair": "; ".join(each.repairs[0].repair for each in findings if each.repairs) or None,
        "nearest_case": nearest and nearest.id,
        "similarity": nearest and nearest.similarity,
        "diagnoses": {each.diagnosis: each.confidence for each in answer.diagnoses},
        "method": answer.method,
        "verdict": answer.verdict,
        "decision": answer.decision and answer.decision.action,
        "second_opinion": opinion and opinion.diagnosis,
        "warnings": answer.warnings,
    }
