"""The glossary of a base: the shipped one, with the plant's own entries."""

from functools import lru_cache

from casebase.glossary import Glossary
from casebase.store.connection import Store
from casebase.store.documents import documents

GLOSSARY = "glossary"


def glossary_of(store: Store) -> Glossary:
    """The same object for as long as the entries are the same."""
    return _with(tuple(documents(store, GLOSSARY).items()))


@lru_cache(maxsize=4)
def _with(entries: tuple[tuple[str, str], ...]) -> Glossary:
    return Glossary.shipped().extended(dict(entries))
