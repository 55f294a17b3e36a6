"""The forms of an English word, so that an entry need not list them."""

import re

# One syllable that ends in a short vowel and one consonant: drip, dripping.
_DOUBLES = re.compile("(?:re|un)?(?:qu|[^aeiou])*[aeiou][^aeiouwxy]|control")
SHORTEST_NOUN = 3  # "ob" and "de" have no plural, and "pps" is something else


def plural(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s")


def verb_forms(verb: str) -> list[str]:
    stem = verb + verb[-1] if _DOUBLES.fullmatch(verb) else verb.removesuffix("e")
    past = re.sub("(?<=[^aeiou])y$", "i", stem) + "ed"
    return [verb, plural(verb), past, stem + "ing"]


def forms_of(phrase: str) -> list[str]:
    """With each form of the verb that `*` marks, or else with its last word in the plural."""
    if marked := re.search(r"([a-z]+)\*", phrase):
        before, after = phrase[: marked.start()], phrase[marked.end() :]
        return [before + form + after for form in verb_forms(marked[1])]
    last = phrase.rpartition(" ")[2]
    is_noun = last.isascii() and last.isalpha() and len(last) >= SHORTEST_NOUN
    return [phrase, plural(phrase)] if is_noun and not last.endswith("ed") else [phrase]
