"""The words of the grammar: symbols and amounts, the kinds of element, and what a reading may report."""

from enum import StrEnum

from compsieve.store.model.composition import SYMBOLS

# Patterns in this folder that Arrow also applies keep to what its engine knows: no looking ahead or behind.
SYMBOL = f"(?:{'|'.join(sorted(SYMBOLS, key=len, reverse=True))})"
DECIMAL = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)"
NUMBER = rf"{DECIMAL}(?:[eE][-+]?[0-9]{{1,2}})?"
AMOUNT = rf"{NUMBER}(?:/[0-9]+)?"

ELEMENTS = frozenset(SYMBOLS)
HALOGENS = frozenset({"F", "Cl", "Br", "I"})
CHALCOGENS = frozenset({"S", "Se", "Te"})
ANIONS = HALOGENS | CHALCOGENS | {"O", "N", "H"}
"""The elements that end the formula of a salt."""
NON_METALS = ANIONS | {"B", "C", "P", "As"}
MONOVALENT = frozenset({"Li", "Na", "K", "Rb", "Cs", "Cu", "Ag", "Au", "Hg", "Ga", "In", "Tl"})
"""The metals that may carry a single charge in a salt. The others carry two or more."""

_ROUNDING = 0.011


class UnreadableError(Exception):
    """A text has no reading as a formula, or several. The message is the reason, the same for all texts of a kind."""


class Note(StrEnum):
    """What was assumed in reading a formula."""

    NOMINAL = "an open deficit or excess, such as δ, was read as zero"
    LABEL = "a label or remark was ignored"
    DEUTERIUM = "deuterium was read as hydrogen"
    ORGANIC_CATION = "MA, FA and GA were read as methylammonium, formamidinium and guanidinium"
    SHARED_SITE = "the metals in a bracket were given equal parts of one site"


def is_whole(total: float, wholes: tuple[int, ...] = (1, 100)) -> bool:
    """Whether amounts sum to 1 or 100, but for rounding."""
    return any(abs(total - whole) <= _ROUNDING * whole for whole in wholes)


def to_amount(written: str) -> float:
    """The number after a symbol or bracket: 1 where there is none."""
    if not written:
        return 1.0
    if "/" not in written:
        return float(written)
    above, below = map(float, written.split("/"))
    is_usual = 2 <= below <= 12 or below in (15, 18, 24, 27, 36)
    if not is_usual or above == below or above + below == 100 or above >= 10 * below:
        raise UnreadableError("it has a ratio, such as 80/20, in place of an amount after each symbol")
    return above / below
