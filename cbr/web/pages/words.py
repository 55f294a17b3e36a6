"""The plant's own words: its shorthand, and the diagnoses that mean healthy."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from cbr.engine import words
from cbr.web.access import Maintainer, Viewer
from cbr.web.browsing import PER_PAGE, PageNumber, Search
from cbr.web.rendering import go, render
from cbr.web.site import TheSite

router = APIRouter(prefix="/maintain/words")
Typed = Annotated[str, Form()]
SAVED = "/maintain/words?done=saved"


@router.get("")
def show_words(request: Request, base: Viewer, word: Search = "", page: PageNumber = 1) -> Response:
    entries = words.entries_of(base, word=word.strip() or None)
    return render(
        request,
        "words.html",
        entries=entries[(page - 1) * PER_PAGE : page * PER_PAGE],
        word=word.strip(),
        healthy=base.register().healthy.names,
        page=page,
        pages=-(-len(entries) // PER_PAGE),
    )


@router.post("")
def add_word(
    request: Request, base: Maintainer, phrase: Typed = "", meaning: Typed = ""
) -> Response:
    words.add_entries(base, {phrase: meaning})
    return go(request, SAVED)


@router.post("/remove")
def remove_word(request: Request, site: TheSite, base: Maintainer, phrase: str) -> Response:
    return go(request, site.once(base, phrase, lambda: words.remove_entries(base, [phrase]), SAVED))


@router.post("/healthy")
def name_healthy(request: Request, base: Maintainer, diagnoses: Typed = "") -> Response:
    words.name_healthy(base, diagnoses.splitlines())
    return go(request, SAVED)
