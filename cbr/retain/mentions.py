"""Which known cause an order's closing words name."""

import re
from collections.abc import Mapping

from casebase.glossary import Glossary
from cbr.retain.name_words import FILLERS, stem

_CLAUSES = re.compile(r"[,;\n]|\.(?!\d)|\bbut\b")
_DENIALS = frozenset(map(stem, ("no", "not", "without", "ok", "okay", "good", "fine", "suspect")))


class Mentions:
    """`causes` has the cause that each name stands for."""

    def __init__(self, causes: Mapping[str, str], glossary: Glossary) -> None:
        self._glossary = glossary
        named = ((self._words(name), cause) for name, cause in causes.items())
        # One word, such as "bearing", comes up in orders for any fault.
        self._causes = [(words, cause) for words, cause in named if len(words) > 1]

    def only_one(self, text: str) -> str | None:
        """The cause that has all its words in one clause, if no other has. "No leak" names none."""
        found = [
            (words, cause)
            for clause in map(self._words, _CLAUSES.split(text))
            for words, cause in self._causes
            if words <= clause and (clause - words).isdisjoint(_DENIALS)
        ]
        fullest = {cause for words, cause in found if not any(words < more for more, _ in found)}
        return fullest.pop() if len(fullest) == 1 else None

    def _words(self, text: str) -> frozenset[str]:
        return frozenset(map(stem, re.findall(r"\w+", self._glossary.expanded(text)))) - FILLERS
