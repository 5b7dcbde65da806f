"""From sentences to the words of the vocabulary: lemmas in lower case; symbols, formulas and acronyms as written."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

from .chemistry import elements_in, ion_element, lower_lookalikes
from .sentences import sentences

VERSION = 1
"""Part of every word model's identity. Raise it when a text would find other words than before."""

# Function words only: the usual lists also drop `thin`, `system` and `amount`.
_FUNCTION_WORDS = (
    "about above across after again against al all along already also although always am among an and another any are "
    "around as at be because been before being below between both but by can cannot could despite did do does doing "
    "done down during each eg either et etc even ever every few for from further furthermore had has have having he "
    "hence her here hereby herein hers him his how however ie if in into is it its itself just many may me meanwhile "
    "might more moreover most much must my namely neither nevertheless no nonetheless nor not now of off often on once "
    "only onto or other others otherwise our ours out over own per rather respectively same several shall she should "
    "since so some still such than that the their theirs them themselves then there thereby therefore these they this "
    "those though through throughout thus to too toward towards under until up upon us versus very via vs was we were "
    "what when where whereas whereby wherein whether which while who whom whose why will with within without would yet "
    "you your"
)
STOP_WORDS = frozenset(_FUNCTION_WORDS.split())

_LONGEST = 60  # characters; anything longer is a sequence, a hash or words run together
_PREFIX = re.compile(r"-(?:(?<=\b[Nn]on-)|(?<=\b[Aa]nti-)|(?<=\b[Ss]emi-)|(?<=\bco-)|(?<=\bre-))([A-Z]?[a-z]{3})")
# Letters and digits, and the punctuation of `Ni0.85Se`, `O7-δ`, `Ni(OH)2` and `Fe3+`.
_WORD = re.compile(
    r"(?:\w+|(?<=\d)\.(?=\d)|(?<=[\dxy])[-+](?=\d?[xyzδ](?![a-z]))|\((?=[A-Z])[A-Za-z\d.]{2,30}\)(?=\d))++(?:\+(?!\w))?"
)
# The dictionary lacks `electrocatalysts` and `magnons`. `glass`, `torus` and `pyrolysis` are no plurals.
_JARGON_PLURAL = re.compile(r"(?<=\w{3}[^sui])(?<!waal|gibb)s$")
_NUMBERED_WORD = re.compile(r"[0-3]D|[3-5][df]")


def tokenise(document: str) -> Iterator[list[str]]:
    """The words of each sentence. A formula is followed by its elements, so that it counts as a mention of them."""
    for sentence in sentences(document):
        pieces = lower_lookalikes(sentence).split()
        found = list(chain.from_iterable(map(_tokens_between_spaces, pieces)))
        if found:
            yield found


def terms(phrase: str) -> list[str]:
    """The vocabulary's spelling of the words in a concept. Nothing is added for a formula."""
    return [token for word in written_words(phrase) for token in _tokens(word)[:1]]


def spelled_terms(sentence: str) -> list[tuple[str, str]]:
    """Each word of a sentence as it is written, with its term. Function words and numbers are left out."""
    return list(chain.from_iterable(map(_spelled_between_spaces, lower_lookalikes(sentence).split())))


def written_words(text: str) -> list[str]:
    """A text's words. Hyphens separate them, except after a prefix: `non-magnetic` is no mention of `magnetic`."""
    return _WORD.findall(_PREFIX.sub(lambda found: found[1].lower(), text))


@lru_cache(maxsize=2**17)
def _spelled_between_spaces(text: str) -> tuple[tuple[str, str], ...]:
    return tuple((word, token) for word in written_words(text) for token in _tokens(word)[:1])


@lru_cache(maxsize=2**17)
def _tokens_between_spaces(text: str) -> tuple[str, ...]:
    return tuple(token for word in written_words(text) for token in _tokens(word))


@lru_cache(maxsize=2**16)
def _tokens(word: str) -> tuple[str, ...]:
    """A word's term, followed by its elements if it is a formula. Nothing for a number or a function word."""
    if len(word) > _LONGEST or "_" in word:
        return ()
    if word[0].isdigit():
        return (word,) if _NUMBERED_WORD.fullmatch(word) else ()
    if element := ion_element(word):
        return (element,)
    word = word.removesuffix("+")
    if elements := elements_in(word):
        return tuple(dict.fromkeys([word, *elements]))
    spelling = _spelling(word)
    return (spelling,) if len(spelling) > 1 and spelling not in STOP_WORDS else ()


def _spelling(word: str) -> str:
    """An English word's lemma in lower case. An acronym stays as it is, without a plural's s."""
    if re.fullmatch(r"[A-Z]{2,}s", word):
        return word[:-1]
    shouted = word.isupper() and word.isalpha() and len(word) > 5
    if not (word.isalpha() and word[1:].islower()) and not shouted:
        return word
    import simplemma

    lower = word.lower()
    if lower in STOP_WORDS:
        return lower
    if simplemma.is_known(lower, lang="en"):
        return simplemma.lemmatize(lower, lang="en").lower()
    return word if shouted else _JARGON_PLURAL.sub("", lower)
