"""The symptom in a technician's words."""

from casebase.model import TEXT
from cbr.kinds.kind import TermKind


class Text(TermKind):
    name, hint, noun, spelling = TEXT, "text (--text)", "word", True

    def title(self, key: str) -> str:
        return f"text '{key}'"
