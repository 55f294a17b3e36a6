"""Changing how a base reads text: its glossary, and embeddings. Each change can be undone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from casebase.cells.text import listed, quoted
from casebase.errors import InputError, NotFoundError
from casebase.glossary import Glossary, phrase_key
from casebase.model import Attachment
from casebase.store.documents import SETTINGS, documents, setting
from casebase.store.glossary import GLOSSARY, glossary_of
from casebase.tables import TableOptions, read_table
from cbr.engine.base import Base
from cbr.engine.embedding import EMBEDDINGS
from cbr.engine.registering import Registered, set_healthy
from cbr.features.sentence_model import installed_model

LONGEST = 100  # characters of a phrase or a meaning


@dataclass(frozen=True)
class Entry:
    phrase: str
    meaning: str
    shipped: bool


def entries_of(base: Base, shipped: bool = False, word: str | None = None) -> list[Entry]:
    """The plant's own, and the shipped ones if asked. With a word, all that mean the same."""
    own, glossary = documents(base.store, GLOSSARY), glossary_of(base.store)
    found = [Entry(phrase, meaning, False) for phrase, meaning in own.items()]
    if shipped or word:
        for marked, meaning in glossary.entries.items():
            if (phrase := marked.replace("*", "")) not in own and phrase != meaning:
                found.append(Entry(phrase, meaning, True))
    same = glossary.variants(word) if word else None
    return [each for each in found if same is None or each.phrase in same]


def add_entries(base: Base, entries: Mapping[str, str], source: str | None = None) -> Registered:
    """All or none. `source` names their table in the history."""
    checked = dict(_checked(phrase, meaning) for phrase, meaning in entries.items())
    with base.store.writing():
        before = documents(base.store, GLOSSARY)
        changed = {key: meaning for key, meaning in checked.items() if before.get(key) != meaning}
        if changed:
            named = source or listed([f"{key} = {meaning}" for key, meaning in changed.items()])
            with base.changing(GLOSSARY, f"added to the glossary: {named}") as change:
                for key, meaning in changed.items():
                    change.put(GLOSSARY, key, meaning)
    added = len(changed.keys() - before.keys())
    return Registered(added, len(changed) - added, len(checked) - len(changed))


def remove_entries(base: Base, phrases: Iterable[str]) -> list[str]:
    """A plant's entry goes. A shipped one is overridden by the phrase itself."""
    own, shipped, meanings = documents(base.store, GLOSSARY), Glossary.shipped(), {}
    for key in map(phrase_key, phrases):
        if key not in own and (key not in shipped or shipped.expanded(key) == key):
            raise NotFoundError(
                f"The glossary gives {quoted(key)} no other meaning. See `cbr glossary list`."
            )
        meanings[key] = None if key in own else key
    with base.changing(GLOSSARY, f"removed from the glossary: {listed([*meanings])}") as change:
        for key, meaning in meanings.items():
            change.put(GLOSSARY, key, meaning)
    return list(meanings)


def read_entries(file: Attachment, options: TableOptions | None = None) -> dict[str, str]:
    """Under a header, a column of phrases and then one of their meanings."""
    table = read_table(file, options or TableOptions())
    if len(table.header) < 2 or not len(table):
        raise InputError(f"{table.name} needs the header `phrase,meaning`, and a row per phrase.")
    entries: dict[str, str] = {}
    for line, *cells in zip(table.lines, table.column(0), table.column(1), strict=True):
        try:
            phrase, meaning = _checked(*cells)
            if entries.setdefault(phrase, meaning) != meaning:
                raise InputError(f"{quoted(phrase)} has two meanings. Keep one.")
        except InputError as error:
            raise InputError(f"{table.name}, row {line}: {error}") from None
    return entries


def name_healthy(base: Base, diagnoses: Iterable[str]) -> None:
    """Say which diagnoses mean that nothing is wrong. The same again is no change."""
    names = list(dict.fromkeys(filter(None, (" ".join(each.split()) for each in diagnoses))))
    if not names or not all(map(str.isprintable, names)):
        raise InputError("Name at least one diagnosis that means healthy, in plain text.")
    with base.store.writing():
        if tuple(names) != base.register().healthy.names:
            set_healthy(base, names)


def use_embeddings(base: Base, use: bool) -> None:
    if use:
        installed_model()
    if bool(setting(base.store, EMBEDDINGS)) != use:
        with base.changing("settings", f"turned embeddings {'on' if use else 'off'}") as change:
            change.put(SETTINGS, EMBEDDINGS, use or None)


def _checked(phrase: str, meaning: str) -> tuple[str, str]:
    key, meaning = phrase_key(phrase), phrase_key(meaning)
    for text in key, meaning:
        if not any(map(str.isalnum, text)) or len(text) > LONGEST or not text.isprintable():
            raise InputError(
                f"A phrase and its meaning each need a word, in at most {LONGEST} characters:"
                f" {quoted(phrase)} = {quoted(meaning)} will not do."
            )
    return key, meaning
