"""Abbreviations, learned from where the corpus itself defines them: `oxygen evolution reaction (OER)`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from compsieve.indexer.literature.text import tokens

_DEFINITION = re.compile(r" \(([a-z]?[A-Z][A-Za-z\d]{0,6}[A-Z])s?[),;]")
_LONGEST = 100  # characters of a long form
_LEAST_DEFINITIONS = 2


class Meaning(NamedTuple):
    """An abbreviation's most common long form."""

    terms: tuple[str, ...]
    share: float
    """Of the abbreviation's definitions."""


def definitions(sentence: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each abbreviation that the sentence defines, with the terms of its long form."""
    for found in _DEFINITION.finditer(sentence):
        before = sentence[max(0, found.start() - _LONGEST) : found.start()]
        long_form = tuple(tokens.terms(_long_form(found[1], before)))
        if long_form:
            yield found[1], long_form


def meanings(defined: Counter[tuple[str, tuple[str, ...]]]) -> dict[str, Meaning]:
    """What each abbreviation stands for, from how often each of its definitions was given."""
    long_forms: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for (abbreviation, long_form), count in sorted(defined.items()):
        long_forms[abbreviation][long_form] = count
    found = {}
    for abbreviation, counts in long_forms.items():
        long_form, count = counts.most_common(1)[0]
        if count >= _LEAST_DEFINITIONS and abbreviation not in long_form:
            found[abbreviation] = Meaning(long_form, count / counts.total())
    return found


def _long_form(abbreviation: str, before: str) -> str:
    """The shortest end of the text that starts a word with the first letter and holds the others in order."""
    words = tokens.written_words(before)
    initials = "".join(word[0] for word in words[-len(abbreviation) :])
    if initials.lower() == abbreviation.lower():
        return " ".join(words[-len(abbreviation) :])
    letters_in_order = re.compile(".*".join(abbreviation), re.IGNORECASE)
    for length in range(1, len(abbreviation) + 3):
        ending = " ".join(words[-length:])
        if letters_in_order.match(ending):
            return ending
    return ""
