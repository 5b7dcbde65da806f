"""One formula as amounts: the steps of the grammar, in order."""

import math
import re
from typing import NamedTuple

from compsieve.store.errors import InputError, LimitError
from compsieve.store.reading.limits import FORMULA_LENGTH
from compsieve.store.wording import is_offered, option, shorten

from .brackets import compound_amounts
from .labels import drop_labels, drop_open_amounts, drop_oxidation_states, drop_uncertainties, spell_out_cations
from .mixtures import split_mixture
from .names import refuse_names
from .tokens import Note, UnreadableError
from .typography import plain_characters

NO_AMOUNT = "its amounts are all zero, or too large"

_BARE = re.compile(r"[A-Z(][A-Za-z0-9.()]*")
_MAY_BE_MARKED = re.compile(r"\((?:[IV]+\)|[^A-Z(]|[A-Z]{3,}\)$|Td\))|[MFG]A(?![a-z])|\.[A-Z]")


class Formula(NamedTuple):
    amounts: dict[str, float]
    """Each element's amount as written, in order of appearance. At least one is positive."""
    notes: set[Note]


def parse_formula(text: str) -> dict[str, float]:
    """The atomic fraction of each element in a formula such as `Ag25Pd75`, `Ni(OH)2` or `(CoCrFeNi)95Al5`."""
    try:
        amounts = read_formula(text).amounts
    except UnreadableError as reason:
        kind = LimitError if len(text) > FORMULA_LENGTH else InputError
        raise kind(f'"{shorten(text)}" is not a formula that can be read: {reason}') from None
    total = sum(amounts.values())
    return {symbol: amount / total for symbol, amount in amounts.items() if amount > 0}


def read_formula(text: str, decimal_comma: bool = False) -> Formula:
    """A formula's amounts, and what was assumed in reading them. Raises UnreadableError with the reason otherwise."""
    if len(text) > FORMULA_LENGTH:
        raise UnreadableError(f"it is past the limit of {FORMULA_LENGTH} characters in a formula")
    notes: set[Note] = set()
    is_bare = _BARE.fullmatch(text) and not _MAY_BE_MARKED.search(text)
    compounds = [(1.0, text)] if is_bare else split_mixture(_unmarked(text, decimal_comma, notes))

    amounts: dict[str, float] = {}
    for share, compound in compounds:
        refuse_names(compound)
        for symbol, amount in compound_amounts(compound, notes):
            amounts[symbol] = amounts.get(symbol, 0.0) + share * amount
    if not 0 < sum(amounts.values()) < math.inf:
        raise UnreadableError(NO_AMOUNT)
    return Formula(amounts, notes)


def _unmarked(text: str, decimal_comma: bool, notes: set[Note]) -> str:
    """The text in plain characters, without what is written on a formula but is no part of it."""
    text = drop_oxidation_states(drop_uncertainties(plain_characters(text)))
    text = drop_labels(text, notes)
    if decimal_comma:
        text = re.sub(r"(?<=[0-9]),(?=[0-9])", ".", text)
    elif re.search(r"[0-9],[0-9]", text):
        otherwise = f", or give {option('decimal', ',')}" if is_offered("decimal") else ""
        raise UnreadableError(f"it has a comma in an amount. Write a decimal point{otherwise}")
    text = drop_open_amounts(text, notes)
    return spell_out_cations(text, notes)
