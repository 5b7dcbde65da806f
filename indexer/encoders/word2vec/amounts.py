"""Texts that state a composition, such as `Ag 0.2 Pd 0.8`. A vocabulary has no numbers, so they become weights."""

import re
import unicodedata
from contextlib import suppress
from itertools import groupby

import numpy as np

from compsieve.indexer.literature.text.chemistry import SYMBOL
from compsieve.store.errors import InputError
from compsieve.store.model.composition import Vectors
from compsieve.store.reading.formulas import UnreadableError, read_formula
from compsieve.store.wording import shorten

from .model import WordVectors

_ELEMENT = re.compile(rf"(?:{SYMBOL})(?![a-z])")
_NUMBER = r"\d+(?:[.,]\d+)?"
_PERCENT = r" ?(?:(?:at|mol|wt|vol)\.? ?)?%"
_CHEMICAL = re.compile(rf"(?:{SYMBOL}|(?:at|mol|wt|vol)\.?%|[-–\d.,:;=/()\[\]{{}}%+@_$\"'])++")
_COMPOUND = re.compile(rf"(?<!\S)(?:(?:{SYMBOL})[\d.]*+){{2,}}+(?![^\s,;])")  # Fe2O3: one word, or none at all
_LEADING_AMOUNT = re.compile(rf"({_NUMBER})({_PERCENT})? ?({SYMBOL})(?![a-z\d])")
_QUANTITY = re.compile(rf"(?<![\w.]){_NUMBER} (?:[KVWCNFSH]|Pa)\W*$")  # 300 K
_FACET_OR_CHARGE = re.compile(r"\(\d{3,4}\)|\d\+")
_AND_BETWEEN_TERMS = re.compile(rf"(?<=[\d%]),? and (?=(?:{SYMBOL})[ =:]*\d)|,? and (?={_LEADING_AMOUNT.pattern})")
_FREE_NUMBER = re.compile(rf"(?<![\w.]){_NUMBER}(?!\w)")


def mentions_amounts(text: str) -> bool:
    """Whether a text has numbers among element symbols. This needs no vocabulary."""
    if not re.search(r"\d|[₀-₉]", text):
        return False
    return any(is_chemical and _has_amounts(run) for is_chemical, run in _runs(text)) or _has_scattered_amounts(text)


def without_compounds(text: str) -> str:
    """The text less its formulas of one word, whose amounts no vocabulary can overlook."""
    return _COMPOUND.sub("compound", text)


def weighted_vector(vocabulary: WordVectors, text: str) -> Vectors:
    """The mean of a text's words, among which a composition's elements are weighted by their fractions.

    Amounts that cannot be read are refused.
    """
    weights: list[float] = []
    rows: list[int] = []
    words: list[str] = []
    for is_chemical, run in _runs(text):
        is_composition = is_chemical and _has_amounts(run) and not _are_known_compounds(vocabulary, run)
        if not is_composition:
            words.append(run)
            continue
        amounts = _amounts(run)
        for element, amount in amounts.items():
            rows += vocabulary.rows(element)
            weights.append(len(amounts) * amount / sum(amounts.values()))
    if _has_scattered_amounts(" ".join(words)):
        raise _unreadable(text)
    word_rows = vocabulary.rows(" ".join(words))
    mean = np.average(vocabulary.vectors[rows + word_rows], axis=0, weights=weights + [1.0] * len(word_rows))
    return mean.astype(np.float32)


def _runs(text: str) -> list[tuple[bool, str]]:
    """The text in stretches, which by turns are and are not made only of symbols, numbers and marks."""
    closed_up = re.sub(_PERCENT, lambda found: found[0].replace(" ", ""), unicodedata.normalize("NFKC", text))
    closed_up = _AND_BETWEEN_TERMS.sub(", ", closed_up)
    stretches = groupby(closed_up.split(), lambda word: bool(_CHEMICAL.fullmatch(word)))
    return [(is_chemical, " ".join(words)) for is_chemical, words in stretches]


def _has_amounts(run: str) -> bool:
    """Whether a run has an element with a percentage, or two elements and a number that is no quantity or facet."""
    run = _FACET_OR_CHARGE.sub("", _QUANTITY.sub("", run))
    elements = set(_ELEMENT.findall(run))
    return bool(re.search(r"\d", run)) and len(elements) >= (1 if "%" in run else 2)


def _has_scattered_amounts(text: str) -> bool:
    """Whether numbers that add up to a whole stand anywhere among elements, as in `silver 20 with palladium 80`."""
    numbers = [float(number.replace(",", ".")) for number in _FREE_NUMBER.findall(text)]
    if len(numbers) < 2 or not np.isclose(sum(numbers), [1, 100], rtol=0.02).any():
        return False
    from periodictable import elements

    words = set(re.findall(r"[A-Za-z]+", text))
    names = {word.lower() for word in words}
    return sum(element.symbol in words or element.name in names for element in elements) > 1


def _are_known_compounds(vocabulary: WordVectors, run: str) -> bool:
    """Whether the run's numbers all stand in formulas that the vocabulary has as words, as in `CO2/H2O`."""
    pieces = re.split(r"[-\s/@,;]+", run)
    return all(vocabulary.has_word(piece.strip(".:()")) for piece in pieces if re.search(r"\d", piece))


def _amounts(run: str) -> dict[str, float]:
    """The elements of a stretch that states a composition, each with its amount. Refused if it cannot be read."""
    written = re.sub(r"[{}_$\"']", "", _QUANTITY.sub("", run)).strip(" ,;:").removesuffix(".")
    if re.fullmatch(r"\([^()]*\)", written):
        written = written[1:-1]
    if re.fullmatch(rf"(?:{_LEADING_AMOUNT.pattern}[ ,;+/-]*)+", written):
        written = _LEADING_AMOUNT.sub(r"\3\1\2", written)
    with suppress(UnreadableError):
        amounts = read_formula(written, decimal_comma=True).amounts
        if len(set(_ELEMENT.findall(written))) > 1:
            return {element: amount for element, amount in amounts.items() if amount}
    raise _unreadable(run)


def _unreadable(text: str) -> InputError:
    return InputError(
        f'a word model has no vectors for numbers, and "{shorten(text)}" is no formula whose amounts could weigh its '
        "elements: write it as in Ag0.2Pd0.8, leave the numbers out, or use a transformer"
    )
