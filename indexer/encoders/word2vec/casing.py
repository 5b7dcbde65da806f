"""How a vocabulary writes element symbols, which decides whether Pt is looked up as `Pt` or as `pt`."""

import re
from collections.abc import Collection
from enum import Enum

from compsieve.indexer.literature.text.chemistry import ALSO_WORDS
from compsieve.store.model.composition import SYMBOLS

_WORDS_PER_STRAY = 1000  # MatNexus's lemmatiser may itself give a word capitals


class Casing(Enum):
    KEPT = "kept"
    """Symbols are as chemists write them: compsieve's own models and mat2vec."""
    LOWERED = "lowered"
    """Every symbol was lower-cased."""
    MATNEXUS = "matnexus"
    """MatNexus 0.2.1 lower-cases all but formulas such as `Pt3Ni`, and writes `Pt` and `Ni` after each of those.

    It looks elements up in lower case, so `Pt` is only a by-product.
    """


def casing_of(words: Collection[str]) -> Casing:
    """Tell a foreign model's casing from its vocabulary."""
    capitalised = {symbol for symbol in SYMBOLS if symbol in words}
    if not capitalised:
        return Casing.LOWERED
    lowered = {symbol for symbol in SYMBOLS if symbol.lower() in words} - ALSO_WORDS
    other_capitals = [word for word in words if word != word.lower() and word not in capitalised]
    formulas = [word for word in other_capitals if is_matnexus_formula(word)]
    strays = len(other_capitals) - len(formulas)  # such as NaCl, CO2 and XRD, which MatNexus would have lower-cased
    if not lowered or strays > len(words) // _WORDS_PER_STRAY:
        return Casing.KEPT
    # Any corpus has a few words such as `mg` and `cm`, so those alone do not show that symbols were lower-cased.
    pieces = capitalised & set(re.findall("[A-Z][a-z]?", " ".join(formulas)))
    mostly_pieces = 2 * len(pieces) > len(capitalised)
    return Casing.MATNEXUS if mostly_pieces or len(lowered) >= len(capitalised) else Casing.KEPT


def spelling(word: str, casing: Casing) -> str:
    """A word or a symbol as a vocabulary with this casing holds it."""
    if casing is Casing.KEPT or (casing is Casing.MATNEXUS and is_matnexus_formula(word)):
        return word
    return word.lower()


def is_matnexus_formula(word: str) -> bool:
    """Whether a word has a capital, a small letter and a digit, which is MatNexus's test for a formula."""
    return all(any(map(is_kind, word)) for is_kind in (str.isupper, str.islower, str.isdigit))
