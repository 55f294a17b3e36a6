"""Reading a fault code as the stored one that is only written differently."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from cbr.features.words import Word

# Between digits a mark may matter (1-23 and 12-3), and so do leading zeros.
_IDLE_MARKS = re.compile(r"(?<=[^\W\d])[-_.:#](?=\w)|(?<=\w)[-_.:#](?=[^\W\d])")
_BETWEEN_CODES = re.compile(r"[/+&|]")


class CodeSpelling:
    """A code that the base holds as it is typed is never taken for another."""

    def __init__(self, held: Collection[str]) -> None:
        self._held = held
        self._spellings: defaultdict[str, list[str]] = defaultdict(list)
        self._joined: defaultdict[str, list[str]] = defaultdict(list)
        for code in held:
            self._spellings[_bare(code)].append(code)
            for part in _BETWEEN_CODES.split(code):
                self._joined[_bare(part)].append(code)

    def read(self, codes: Sequence[str]) -> Iterator[Word]:
        """`e 101` arrives as two codes, and `E101/E204` as one."""
        rest = list(reversed(codes))
        while rest:
            code = rest.pop()
            is_prefix = code.isalpha() and code.casefold() not in self._held
            if is_prefix and rest and (found := self._meant(code + rest[-1])):
                code = f"{code} {rest.pop()}"
            elif not (found := self._meant(code)):
                parts = [part for part in _BETWEEN_CODES.split(code) if part]
                if any(map(self._meant, parts)):
                    rest += reversed(parts)
                    continue
            yield from (Word(code, term) for term in found or [code.casefold()])

    def _meant(self, code: str) -> list[str]:
        if (code := code.casefold()) in self._held:
            return [code]
        if found := self._spellings.get(_bare(code)) or self._joined.get(_bare(code)):
            return found
        apart = re.fullmatch(r"([a-z]+)(\d+)", _bare(code))
        return [*apart.groups()] if apart and all(p in self._held for p in apart.groups()) else []


def _bare(code: str) -> str:
    return _IDLE_MARKS.sub("", code)
