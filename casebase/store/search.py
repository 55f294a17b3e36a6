"""The full-text index of the cases."""

import re
from collections.abc import Callable

from sqlite_utils import Database

from casebase.cells.numbers import number_and_unit
from casebase.glossary import Glossary
from casebase.model import CODES, MEASUREMENTS, TEXT
from casebase.store.columns import observed

TRIGRAM = 3  # the index finds no shorter word
INDEXED_WORDS = 8  # more would narrow nothing, and SQLite limits a query's depth
LONGEST_PHRASE = 4  # words
_GAP = "[-_ ./]?"


def fold(value: object) -> str | None:
    """Case folding for any script; SQLite's own knows only ASCII."""
    return None if value is None else " ".join(str(value).casefold().split())


def amount(value: object) -> float | None:
    """The number in a kept cell or a filter, whatever its currency or unit."""
    found = number_and_unit(str(value).strip("$€£¥ "))
    return found[0] if found else None


def index_cases(db: Database, condition: str) -> None:
    """Bring the index up to date for the cases that meet an SQL condition."""
    texts = "(SELECT group_concat({}, ' | ') FROM {})".format
    actions = texts("attempt.value ->> 0", "json_each({}) AS attempt").format
    of_finding = ("diagnosis", "component", "severity", "finding_point")
    other = _joined(
        *(f"other.value ->> '{name}'" for name in of_finding), actions("other.value ->> 'repairs'")
    )
    kept = "json_each(iif(json_valid(meta), meta, NULL)) AS kept WHERE kept.value {} '*[^0-9.]*'"
    data = "json_each(seen.value, '$.data') AS item"
    prose = _joined(
        *(*of_finding, "notes", "machine", "machine_type", "point", "key", "source", "date"),
        actions("repairs"),
        texts(other, "json_each(other_findings) AS other"),
        texts("seen.value ->> 'data'", observed(TEXT)),
        texts(texts("item.value", f"{data} WHERE item.type = 'text'"), observed(MEASUREMENTS)),
        texts("kept.value", kept.format("GLOB")),
    )
    # These are found only whole: 42 is neither the code 0042 nor a cost of 1420.
    whole = _joined(
        "cases.id",
        texts(texts("item.value", data), observed(CODES)),
        texts("kept.value", kept.format("NOT GLOB")),
    )
    db.conn.execute(
        "INSERT OR REPLACE INTO case_search (rowid, prose, codes)"
        f" SELECT id, fold({prose}), ' ' || fold({whole}) || ' ' FROM cases WHERE {condition}"
    )


def holding_words(db: Database, search: str, glossary: Glossary) -> list[int]:
    """The cases in which every word occurs, or a whole word that means the same."""
    search.encode()  # refuses bytes that are not text, as SQLite would
    wanted = _synonyms(search.casefold().split(), glossary)
    # Tags and phrases are written with or without gaps, so their longest part is looked up.
    sought = [
        [max(parts, key=len) for parts in (_tag(word) or [word], *map(str.split, same))]
        for word, same in wanted.items()
    ]
    indexed = [
        f"({' OR '.join(map(_quoted, every))})"
        for every in sought
        if all(len(each) >= TRIGRAM and "\0" not in each and each[0] != "#" for each in every)
    ][:INDEXED_WORDS]
    rows = db.conn.execute(
        "SELECT rowid, prose, codes FROM case_search" + " WHERE case_search MATCH ?" * any(indexed),
        [" AND ".join(indexed)] if indexed else [],
    )
    tests = [_test(*each) for each in wanted.items()]
    return [number for number, prose, codes in rows if all(t(prose, codes) for t in tests)]


def _synonyms(words: list[str], glossary: Glossary) -> dict[str, set[str]]:
    """Of each word, and of the phrases that it is part of."""
    same: dict[str, set[str]] = {word: set() for word in words}
    for size in range(1, LONGEST_PHRASE + 1):
        for part in zip(*(words[at:] for at in range(size)), strict=False):
            phrase = " ".join(part)
            typed, *others = *glossary.variants(phrase), *glossary.kinds_of(phrase)
            for word in part if others else ():
                same[word] |= {typed, *others}
    return same


def _tag(word: str) -> list[str]:
    """The letters and the digits of a word such as P-101. Empty for any other."""
    parts = re.findall(r"[^\W\d_]+|\d+", word)
    is_tag = len(set(map(str.isdigit, parts))) > 1 and re.fullmatch(_GAP.join(parts), word)
    return parts if is_tag else []


def _test(word: str, same: set[str]) -> Callable[[str, str], bool]:
    tag = [_GAP.join(parts)] if (parts := _tag(word)) else []
    phrases = [re.escape(each).replace("\\ ", "[ -]") + r"(?!\w|-\d)" for each in same]
    # The patterns are compiled when first needed, which in a long search few are.
    in_prose = "|".join([*(rf"{each}(?!\d)" for each in tag), *phrases])
    in_codes = rf" (?:{'|'.join([re.escape(word.removeprefix('#') or word), *tag])}) "  # or #12
    return lambda prose, codes: bool(
        word in prose
        or re.search(in_codes, codes)
        or (in_prose and re.search(rf"(?<!\w)(?:{in_prose})", prose))
    )


def _quoted(word: str) -> str:
    return '"{}"'.format(word.replace('"', '""'))


def _joined(*texts: str) -> str:
    """The bar keeps the end of one field and the start of the next from reading as a tag."""
    return " || ".join(f"coalesce({text} || ' | ', '')" for text in texts)
