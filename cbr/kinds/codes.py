"""Fault codes."""

from casebase.model import CODES
from cbr.kinds.kind import TermKind
from cbr.similarity.term_search import TermSearch


class Codes(TermKind):
    name, hint, noun, search = CODES, "fault codes (--codes)", "code", TermSearch

    def title(self, key: str) -> str:
        return f"code {key}"
