"""Spectra as numbers, for zooming."""

from typing import Annotated

from fastapi import APIRouter, Query

from cbr.engine.queries import kept_query
from cbr.engine.spectra import Spectra, spectra_of
from cbr.web.access import Viewer
from cbr.web.asking import kept_answer

router = APIRouter(tags=["Plots and files"])

Source = Annotated[int | None, Query(description="The `number` of one of the `sources`.")]
Preferred = Annotated[str | None, Query(description="Preferred, if no `source` is named.")]


@router.get("/cases/{case_id}/spectra")
def read_case_spectra(
    base: Viewer,
    case_id: int,
    source: Source = None,
    point: Preferred = None,
    direction: Preferred = None,
) -> Spectra:
    """The spectra of one of a case's channels; by default the strongest at the fault's point."""
    case = base.case(case_id)
    return spectra_of(base, case.evidence, source, point or case.findings[0].point, direction)


@router.get("/queries/{query_id}/spectra")
def read_query_spectra(
    base: Viewer,
    query_id: str,
    source: Source = None,
    point: Preferred = None,
    direction: Preferred = None,
) -> Spectra:
    """The spectra of one of a query's channels; by default the strongest at the fault's point."""
    query = kept_query(base, query_id)
    found = next((each.point for each in kept_answer(query).findings), None)
    return spectra_of(base, query.evidence, source, point or found, direction)
