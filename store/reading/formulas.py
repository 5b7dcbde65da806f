"""One chemical formula as amounts. periodictable parses it, once people's spellings are put into its grammar."""

import math
import re
from collections import defaultdict
from decimal import Decimal
from itertools import accumulate
from typing import Any

from compsieve.store.errors import InputError
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.wording import shorten

from .limits import BRACKET_DEPTH, FORMULA_LENGTH, check_limit

AMOUNT = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)"
_NUMBER = rf"{AMOUNT}(?:[eE][-+]?[0-9]{{1,2}})?"

_TYPOGRAPHY = str.maketrans(
    "₀₁₂₃₄₅₆₇₈₉０１２３４５６７８９[]{}（）［］•∙⋅*–−‐．", "01234567890123456789()()()()····---.", "$"
)
_TOKEN = re.compile(
    rf"(?P<part>[A-Z][a-z]?|\))(?:(?:\s*[_:=]?\s*|-(?={_NUMBER}(?:-|$)))(?P<amount>{_NUMBER})(?:\s*%)?)?(?P<gap>[\s_;,-]*)|\(\s*"
)


def parse_formula(text: str) -> dict[str, float]:
    """The atomic fraction of each element in a formula such as `Ag25Pd75`, `Ni(OH)2` or `(CoCrFeNi)95Al5`."""
    amounts = formula_amounts(text)
    total = sum(amounts.values())
    return {symbol: amount / total for symbol, amount in amounts.items() if amount > 0}


def formula_amounts(text: str, decimal_comma: bool = False) -> dict[str, float]:
    """Each element's amount as written, in order of appearance. At least one is positive."""
    quoted = f'"{shorten(text)}"'
    check_limit(quoted, len(text), FORMULA_LENGTH, "characters in a formula", "give one composition")
    plain = re.sub(r"_\{([^{}]*)\}|</?sub>", r"\1", text).translate(_TYPOGRAPHY).strip()
    check_limit(quoted, max(_depths(plain)), BRACKET_DEPTH, "levels of brackets", "multiply the inner ones out")
    if decimal_comma:
        plain = re.sub(r"(?<=[0-9]),(?=[0-9])", ".", plain)
    try:
        _refuse_ambiguous(plain)
        amounts: dict[str, float] = defaultdict(float)
        for share, compound in _compounds(plain):
            for symbol, amount in _multiply_out(_structure(compound)):
                amounts[symbol] += share * amount
        if not 0 < sum(amounts.values()) < math.inf:
            raise ValueError("its amounts are all zero, or too large")
    except ValueError as error:
        raise InputError(f"{quoted} is not a formula that can be read: {error}") from error
    return dict(amounts)


def _depths(text: str) -> list[int]:
    return list(accumulate(((letter == "(") - (letter == ")") for letter in text), initial=0))


def _refuse_ambiguous(text: str) -> None:
    if text == "NaN":
        raise ValueError("it may be a missing value, or sodium and nitrogen. Leave the cell empty, or write Na1N1")
    if re.search(r"\.[0-9]* ?H2O$", text) and "·" not in text:
        raise ValueError(
            "the dot may be a decimal point or mark a hydrate. Write a hydrate with · or *, as in CoCl2·6H2O, "
            "and for a decimal amount put the water in brackets, as in CoCl2.6(H2O)"
        )
    if re.search(r"[0-9],[0-9]", text):
        raise ValueError('it has a comma in an amount. Write a decimal point, or give --decimal ","')
    if re.fullmatch(rf"[A-Z][a-z]?(?:-{AMOUNT} ?[A-Z][a-z]?)+", text):
        raise ValueError(
            "such alloy names are usually by weight and leave the balance out. Put an amount after every symbol"
        )
    if re.search(r"(?<![0-9.])[A-Za-z]\s*[-,;]\s*[A-Z(]|\([^()]*,", text):
        raise ValueError("it lists elements or compounds without their shares. Put an amount after every symbol")


def _compounds(text: str) -> list[tuple[float, str]]:
    """The parts of a hydrate, `CoCl2·6H2O`, or of a solid solution, `0.7BaTiO3-0.3BiFeO3`, each with its share."""
    parts = re.split(r"(?<![0-9][eE])[-+]", text) if re.match(AMOUNT, text) else text.split("·")
    found = [re.findall(rf"(?s)^\s*({AMOUNT})?\s*(.*)", part)[0] for part in parts]
    if found[0][0] and (len(found) == 1 or not all(share for share, _ in found)):
        raise ValueError("it starts with a number. Put each amount after its symbol")
    return [(float(share or 1), compound.strip()) for share, compound in found]


def _structure(compound: str) -> Any:
    """Nested (amount, element or group) pairs."""
    import periodictable

    if not compound or re.search(r"\(\s*\)", compound):
        raise ValueError("a part of it is empty")
    if min(depths := _depths(compound)) < 0 or depths[-1]:
        raise ValueError("its brackets do not pair up")
    spelled, place = "", 0
    while place < len(compound):
        token = _TOKEN.match(compound, place)
        if not token or re.match("[a-z]", compound[token.end() :]):
            raise ValueError(f'"{shorten(compound[place:])}" is not an element with an amount')
        if token["part"] not in (*SYMBOLS, ")", None):
            raise ValueError(f"{token['part']} is not an element symbol")
        if token["gap"] and "-" in token["gap"] and not re.match("[A-Z(]", compound[token.end() :]):
            raise ValueError(f'"{shorten(compound[token.start("gap") :])}" is a charge, a range or a deficit')
        spelled += (token["part"] or "(") + (f"{Decimal(token['amount']):f}" if token["amount"] else "")
        place = token.end()
    return periodictable.formula(spelled).structure


def _is_whole(total: float, wholes: tuple[int, ...] = (1, 100)) -> bool:
    return any(abs(total - whole) <= 0.011 * whole for whole in wholes)


def _multiply_out(structure: Any) -> list[tuple[str, float]]:
    """Brackets multiply, except in alloy notation, where a group's amount is shared among its members."""
    groups = [[float(n) for n, _ in part] for _, part in structure if isinstance(part, list | tuple)]
    # One group with a stoichiometry of its own, as in (GeTe)0.9(Sb2Te3)0.1, makes them all formula units.
    alloy = _is_whole(sum(float(n) for n, _ in structure)) and all(set(g) == {1} or _is_whole(sum(g)) for g in groups)
    amounts = []
    for amount, part in structure:
        if isinstance(part, list | tuple):
            inner = _multiply_out(part)
            total = sum(float(n) for n, _ in part)
            shared = alloy or (len(part) > 1 and _is_whole(total, (100,)))
            amounts += [(symbol, float(amount) * n / (total if shared else 1)) for symbol, n in inner]
        else:
            amounts.append((part.symbol, float(amount)))
    return amounts
