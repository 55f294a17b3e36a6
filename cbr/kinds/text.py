"""The symptom in a technician's words."""

from collections.abc import Sequence

from casebase.model import TEXT
from cbr.kinds.kind import TermKind
from cbr.library import Library
from cbr.similarity.local import Measure
from cbr.similarity.terms import TermMeasure


class Text(TermKind):
    name, hint = TEXT, "text (--text)"

    def measures_in(self, library: Library) -> Sequence[Measure]:
        return [TermMeasure(self.name, self.noun, self.search, library.embed is not None)]

    def title(self, key: str) -> str:
        return f"text '{key}'"
