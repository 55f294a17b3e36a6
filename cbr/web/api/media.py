"""Plots, sound and the original files."""

import re
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.responses import JSONResponse

from casebase.errors import NotFoundError
from casebase.model import RECORDING, Evidence
from cbr.engine.files import EvidenceFile, files_of, observation_of
from cbr.engine.queries import kept_query
from cbr.engine.trend import trend_of
from cbr.web import pictures
from cbr.web.access import Viewer
from cbr.web.api.shapes import media
from cbr.web.asking import kept_answer
from cbr.web.reports import HEALTH
from cbr.web.site import TheSite
from cbr.web.sound import playable

router = APIRouter(tags=["Plots and files"], default_response_class=Response)

SVG, WAV, BYTES, HTML = "image/svg+xml", "audio/wav", "application/octet-stream", "text/html"
# These documents bring their own styles, and may do nothing else.
_INERT = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline';"
    " img-src data:; frame-ancestors 'self'"
}
Kind = Annotated[str, Path(description="recording, spectrum, envelope_spectrum or series.")]
Number = Annotated[int, Query(ge=1, description="Which of the files of that kind.")]


def _medium(
    narrow: Annotated[bool, Query(description="Drawn for a phone.")] = False,
    paper: Annotated[bool, Query(description="Drawn for A4 or Letter, at full size.")] = False,
) -> pictures.Medium:
    return "paper" if paper else "phone" if narrow else "screen"


DrawnFor = Annotated[pictures.Medium, Depends(_medium)]


@router.get("/queries/{query_id}/plot", responses=media(SVG))
def plot_query(base: Viewer, query_id: str, medium: DrawnFor, case: int | None = None) -> Response:
    """The query laid over one of its answer's cases; by default the closest."""
    query = kept_query(base, query_id)
    answer = kept_answer(query)
    similar = next((each for each in answer.cases if case in (None, each.id)), None)
    if case is not None and similar is None:
        raise NotFoundError(f"Case {case} took no part in the answer to {query.id}.")
    return as_svg(pictures.comparison(base, query.evidence, answer, similar, medium))


@router.get("/queries/{query_id}/audio", responses=media(WAV))
def play_query(request: Request, base: Viewer, query_id: str, number: Number = 1) -> Response:
    """Up to 30 seconds of a query's recording."""
    return _sound(request, kept_query(base, query_id).evidence, number)


@router.get("/queries/{query_id}/files", response_class=JSONResponse)
def list_query_files(base: Viewer, query_id: str) -> list[EvidenceFile]:
    """Every file of a query."""
    return files_of(kept_query(base, query_id).evidence)


@router.get("/queries/{query_id}/files/{kind}", responses=media(BYTES))
def download_query_file(base: Viewer, query_id: str, kind: Kind, number: Number = 1) -> Response:
    """A query's file, as it was given."""
    return _download(kept_query(base, query_id).evidence, kind, number)


@router.get("/cases/{case_id}/plot", responses=media(SVG))
def plot_case(base: Viewer, case_id: int, medium: DrawnFor) -> Response:
    """A case's evidence."""
    return as_svg(pictures.case_alone(base, base.case(case_id), medium))


@router.get("/cases/{case_id}/audio", responses=media(WAV))
def play_case(request: Request, base: Viewer, case_id: int, number: Number = 1) -> Response:
    """Up to 30 seconds of a case's recording."""
    return _sound(request, base.case(case_id).evidence, number)


@router.get("/cases/{case_id}/files", response_class=JSONResponse)
def list_case_files(base: Viewer, case_id: int) -> list[EvidenceFile]:
    """Every file of a case."""
    return files_of(base.case(case_id).evidence)


@router.get("/cases/{case_id}/files/{kind}", responses=media(BYTES))
def download_file(base: Viewer, case_id: int, kind: Kind, number: Number = 1) -> Response:
    """A case's file, as it was given."""
    return _download(base.case(case_id).evidence, kind, number)


@router.get("/machines/trend/plot", responses=media(SVG))
def plot_trend(
    base: Viewer,
    machine: str,
    medium: DrawnFor,
    point: str | None = None,
    direction: str | None = None,
) -> Response:
    """A machine's trend, with its repairs marked."""
    return as_svg(pictures.trend(trend_of(base, machine, point, direction), medium))


@router.get("/health/map", responses=media(SVG))
def plot_map(site: TheSite, base: Viewer, medium: DrawnFor) -> Response:
    """The cases on their self-organising map, as of the latest health report."""
    latest = site.reports.latest.get(HEALTH)
    health = (latest.job if latest else site.reports.health(base)).future.result()
    if health.map is None:
        raise NotFoundError("There is no active case to draw.")
    suspects = [each.id for each in health.mislabelled]
    return as_svg(pictures.case_map(health.map, suspects, medium))


@router.get("/models/report", responses=media(HTML))
def read_models_report(base: Viewer) -> Response:
    """The last ranking of trained models, as a page that stands alone."""
    if (report := pictures.models_report(base)) is None:
        raise NotFoundError("No models have been ranked yet. `cbr models rank` does that.")
    return Response(report, headers=_INERT, media_type=HTML)


def as_svg(content: bytes) -> Response:
    return Response(content, headers=_INERT, media_type=SVG)


def _download(evidence: Evidence, kind: str, number: int) -> Response:
    file = observation_of(evidence, kind, number).attachment
    assert file
    saving = f"attachment; filename*=UTF-8''{quote(file.name, safe='')}"
    return Response(file.read(), headers={"Content-Disposition": saving}, media_type=BYTES)


def _sound(request: Request, evidence: Evidence, number: int) -> Response:
    """In ranges if asked: Safari plays nothing else."""
    content = playable(observation_of(evidence, RECORDING, number).content)
    headers = {"Accept-Ranges": "bytes"}
    if asked := re.fullmatch(
        r"bytes=([0-9]{1,12})-([0-9]{0,12})", request.headers.get("range", "")
    ):
        start = int(asked[1])
        if part := content[start : int(asked[2] or len(content)) + 1]:
            headers["Content-Range"] = f"bytes {start}-{start + len(part) - 1}/{len(content)}"
            return Response(part, 206, headers, WAV)
    return Response(content, 200, headers, WAV)
