"""One compound's symbols, amounts and brackets as an amount for each element.

A bracket either multiplies its members, as in Ni(OH)2, or shares its amount among them, as in (CoCrFeNi)95Al5.
"""

import re
from typing import NamedTuple

from compsieve.store.reading.limits import BRACKET_DEPTH

from .mixtures import NO_SHARES
from .tokens import (
    AMOUNT,
    CHALCOGENS,
    ELEMENTS,
    HALOGENS,
    MONOVALENT,
    NON_METALS,
    Note,
    UnreadableError,
    is_whole,
    to_amount,
)

_TOKEN = re.compile(rf"([A-Z][a-z]?|\))({AMOUNT})?|(.)", re.DOTALL)
_OPEN_SHARES = "the members of a bracket may share one site or count once each. Give each its amount"
_CAPITALS = "capitals matter in element symbols, as in Bi2Te3"
_SITE_FORMERS = NON_METALS | {"Si"}
"""Beside these, a bracket of metals is one site of a ceramic."""


class Term(NamedTuple):
    """An element, or a bracket with its members."""

    symbol: str
    members: list["Term"]
    amount: float
    written: str
    """The amount as text, which is empty where none was written."""


def compound_amounts(compound: str, notes: set[Note]) -> list[tuple[str, float]]:
    """Each symbol with its amount, in the order written. A symbol may come several times."""
    return _multiply_out(_parse(compound, notes), notes)


def _parse(compound: str, notes: set[Note]) -> list[Term]:
    """A compound's terms, with those in brackets nested."""
    levels: list[list[Term]] = [[]]
    for symbol, written, other in _TOKEN.findall(compound):
        if symbol in ELEMENTS:
            levels[-1].append(Term(symbol, [], to_amount(written), written))
        elif other == "(":
            levels.append([])
            if len(levels) > BRACKET_DEPTH + 1:
                raise UnreadableError(f"it is past the limit of {BRACKET_DEPTH} levels of brackets")
        elif symbol == ")" and len(levels) > 1 and levels[-1]:
            members = levels.pop()
            levels[-1].append(Term("", members, to_amount(written), written))
        elif symbol == "D":
            levels[-1].append(Term("H", [], to_amount(written), written))
            notes.add(Note.DEUTERIUM)
        else:
            raise UnreadableError(_why_not(compound, symbol or other))
    if len(levels) > 1:
        raise UnreadableError("its brackets do not pair up")
    if not levels[0]:
        raise UnreadableError("it is empty")
    return levels[0]


def _why_not(compound: str, token: str) -> str:
    """The reason that a token has no place in a compound."""
    if token == ")":
        return "a bracket is empty" if "()" in compound else "its brackets do not pair up"
    if re.search("[a-z]{3}", compound):
        return "it has a word that is no element symbol" + (f"; {_CAPITALS}" if compound.islower() else "")
    if compound.islower() and re.match("[a-z][a-z0-9]", compound):  # zr3o, whose z is no open amount
        return _CAPITALS
    if token in "xyzδ" or (token[1:] in ("x", "y", "z") and token[0] in ELEMENTS):
        return "it has an open amount, such as x"
    if token in ",;/_-+":
        return NO_SHARES
    if token[0].isupper():
        return f"{token} is not an element symbol" + (f"; {_CAPITALS}" if compound.isupper() else "")
    if token.isascii() and token.islower():
        return _CAPITALS
    return f'"{token if token.isprintable() else ascii(token)}" has no place in a formula'


def _multiply_out(terms: list[Term], notes: set[Note]) -> list[tuple[str, float]]:
    """Each symbol with its amount, times the amounts of the brackets round it."""
    amounts = []
    for term in terms:
        if term.symbol:
            amounts.append((term.symbol, term.amount))
            continue
        parts = sum(member.amount for member in term.members) if _is_shared(term, terms, notes) else 1
        amounts += [(symbol, term.amount * amount / parts) for symbol, amount in _multiply_out(term.members, notes)]
    return amounts


def _is_shared(bracket: Term, terms: list[Term], notes: set[Note]) -> bool:
    """Whether a bracket's members share its amount. `terms` are the bracket and those beside it."""
    members = bracket.members
    if len(members) == 1:
        is_lone = members[0].symbol and not bracket.written and len(terms) > 1
        if is_lone and (not members[0].written or bracket is terms[0] or bracket is terms[-1]):
            raise UnreadableError("a lone element in brackets may be a label, a dopant or part of the formula")
        return False
    total = sum(member.amount for member in members)
    if total > 90 and is_whole(total, (100,)):
        return True
    if len(terms) == 1 or is_whole(total, (1,)):
        return _is_alloy(terms)
    if _is_alloy(terms):
        return True
    if all(term.members and term.written for term in terms):  # formula units, as in (GeTe)2(Sb2Te3)1
        return False
    return _is_site(bracket, terms, notes)


def _is_alloy(terms: list[Term]) -> bool:
    """Whether terms are in alloy notation: their amounts sum to a whole, and no bracket holds a compound."""
    outer_total = sum(term.amount for term in terms)
    if not is_whole(outer_total):
        return False
    brackets = [term.members for term in terms if term.members]
    has_elements = len(brackets) < len(terms)
    for members in brackets:
        amounts = [member.amount for member in members]
        is_metal = all(member.symbol and member.symbol not in NON_METALS for member in members)
        if is_whole(sum(amounts)) or (set(amounts) == {1} and (is_metal or has_elements)):
            continue
        # (Al0.5CoCrFeNi)95B5 is an alloy. (Mg2Si)0.9Al0.1 counts formula units.
        if not (is_metal and has_elements and (outer_total > 1.5 or len(members) > 3)):
            return False
    return True


def _is_site(bracket: Term, terms: list[Term], notes: set[Note]) -> bool:
    """Whether a bracket without amounts is one crystal site, as in (HfNbTaTiZr)C, or a unit, as in Ni(OH)2."""
    symbols = {member.symbol for member in bracket.members}
    counted_once = sum(member.amount == 1 for member in bracket.members)
    has_amounts = counted_once < len(bracket.members)
    metals = symbols - NON_METALS
    if "" in symbols or len(symbols) < len(bracket.members) or (has_amounts and (len(metals) < 4 or counted_once < 2)):
        return False
    # Databases write BaAl2Si2 as Ba(AlSi)2, with the pair last.
    is_last_pair = len(symbols) == 2 and bracket.amount >= 2 and bracket.amount.is_integer() and bracket is terms[-1]
    if symbols <= CHALCOGENS or symbols <= HALOGENS:
        charge_if_shared = bracket.amount * (1 if symbols <= HALOGENS else 2)
        if is_last_pair and _least_charge(terms[:-1]) > charge_if_shared:  # Rb2Cd(IBr)2 needs all four halides
            return False
        raise UnreadableError(_OPEN_SHARES)
    if len(metals) < 2 or (len(metals) == 2 and metals != symbols):
        return False
    if len(symbols) == 2:
        if is_last_pair:
            return False
        raise UnreadableError(_OPEN_SHARES)
    others = [term for term in terms if term is not bracket]
    if has_amounts and not all(term.symbol in _SITE_FORMERS for term in others):  # (Ni3MoCoZn)Al12O24
        return False
    if is_whole(bracket.amount * len(symbols), (1,)):  # (LaNdSmGdY)0.2MnO3 gives each metal its part
        return False
    if metals != symbols or not _holds_a_site(bracket, others):
        raise UnreadableError(_OPEN_SHARES)
    notes.add(Note.SHARED_SITE)
    return True


def _least_charge(cations: list[Term]) -> float:
    """The lowest charge of two or more metals in a salt. 0 for other terms: one metal may be in excess, as in Co9S8."""
    if len(cations) < 2 or any(not term.symbol or term.symbol in NON_METALS for term in cations):
        return 0
    return sum(term.amount * (1 if term.symbol in MONOVALENT else 2) for term in cations)


def _holds_a_site(bracket: Term, others: list[Term]) -> bool:
    """Whether what stands beside a bracket of three or more metals leaves it only one reading."""
    beside = [{member.symbol for member in term.members} for term in others if term.members]
    if any(symbols <= {"B", "C", "N"} for symbols in beside):  # (HfTaZr)(CN) is no cyanide
        return all(member.written for term in others for member in term.members)
    if bracket.amount >= 2 or bracket.amount < 0.8:
        return bracket.amount >= 2
    formers = [term for term in others if term.symbol in _SITE_FORMERS]
    if not formers:
        return bool(beside) and len(beside) == len(others)
    # (CoCrFeNi)C0.1 is an alloy with some carbon, and (MgCoNiCuZn)O5 has one oxygen for each metal.
    amount = sum(term.amount for term in formers)
    is_alone = len(others) == 1 and not bracket.written
    return amount >= 0.5 and not (is_alone and amount >= max(4, len(bracket.members)))
