"""Fault codes."""

from casebase.model import CODES
from cbr.kinds.kind import TermKind


class Codes(TermKind):
    name, hint, noun = CODES, "fault codes (--codes)", "code"

    def title(self, key: str) -> str:
        return f"code {key}"
