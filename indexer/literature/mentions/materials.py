"""The elements and formulas that a sentence names as materials."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache

from compsieve.indexer.literature.text import tokens
from compsieve.indexer.literature.text.chemistry import ELEMENTS, SYMBOL, elements_in
from compsieve.store.errors import CompsieveError
from compsieve.store.reading import parse_formula

from .false_formulas import is_label, is_material_system, without_false_symbols

# Words that name an element of a material without being its name.
_COMPOUND_WORDS = {
    "Al": "aluminium alumina aluminate aluminide", "As": "arsenide", "B": "boride diboride borate",
    "Br": "bromide", "C": "carbide graphene graphite diamond", "Ce": "ceria", "Cl": "chloride", "Co": "cobaltite",
    "Cs": "caesium", "Cu": "cuprate", "F": "fluoride", "Fe": "steel ferrite hematite magnetite",
    "H": "hydride", "I": "iodide", "Mn": "manganite", "N": "nitride", "Nb": "niobate", "Ni": "nickelate",
    "O": "oxide hydroxide oxyhydroxide", "P": "phosphide phosphate", "S": "sulphur sulfide sulphide disulfide",
    "Sb": "antimonide", "Se": "selenide diselenide", "Si": "silicide silica silicate", "Te": "telluride ditelluride",
    "Ti": "titania titanate", "Zr": "zirconia",
}  # fmt: skip
# `lead` is mostly a verb, and the gases are mostly what a material acts on.
_NOT_MATERIALS = frozenset({"lead", "hydrogen", "oxygen", "nitrogen", "helium", "argon"})
# Reactants, products and electrolytes stand in nearly every abstract on a reaction, whatever its catalyst.
_MOLECULE = re.compile(
    r"(?!C\d*N\d)[CHNO\d()x]+|H\d?(?:Cl|F|S|P)(?:O\d)?|(?:Cl|S|P)O\d|(?:K|Na|Li)(?:OH|HCO3)|(?:K|Na)2SO4"
)
_SYSTEM = re.compile(rf"(?<![\w-])(?:{SYMBOL})(?:-(?:{SYMBOL}))+(?!\w)")
_SYMBOLS_ALONE = re.compile(rf"(?:{SYMBOL})+")
_VARIABLE_AMOUNT = re.compile(r"(?:\d+(?:\.\d+)?)?[xyzδ](?:[-+]\d?[xyzδ])*|\d+(?:\.\d+)?(?:[-+]\d?[xyzδ])+")
_SYMBOL_OR_AMOUNT = re.compile(rf"{SYMBOL}|(?P<amount>{_VARIABLE_AMOUNT.pattern})")
_TYPICAL_SUBSTITUTION = 0.2


def materials_in(sentence: str, terms: Iterable[str]) -> tuple[list[str], list[str]]:
    """The elements and the formulas that a sentence, given also as its terms, names, as often as it names them.

    A formula counts for each of its elements, and a system such as `Ni-Fe` counts as a formula of equal shares.
    """
    plain = without_false_symbols(sentence)
    if plain != sentence:
        terms = [term for _, term in tokens.spelled_terms(plain)]
    elements: list[str] = []
    formulas: list[str] = []
    for term in terms:
        if term in ELEMENTS:
            elements.append(term)
        elif term in _material_words():
            elements.append(_material_words()[term])
        elif composition := composition_of(term):
            elements.extend(composition)
            formulas.append(term)
    for found in _SYSTEM.finditer(plain):
        composition = composition_of(found[0])
        if composition and set(composition) <= set(elements) and is_material_system(found[0], plain[found.end() :]):
            formulas.append(found[0])
    return elements, formulas


@lru_cache(maxsize=2**16)
def composition_of(formula: str) -> dict[str, float]:
    """The atomic fractions of a material's formula or system. Empty for a molecule and for any other word."""
    is_system = bool(_SYSTEM.fullmatch(formula))
    joined = formula.replace("-", "") if is_system else formula
    if _MOLECULE.fullmatch(joined) or not (is_system or len(elements_in(formula)) > 1) or is_label(formula):
        return {}
    if is_system or _SYMBOLS_ALONE.fullmatch(formula):
        symbols = Counter(re.findall(SYMBOL, formula))
        return {symbol: count / symbols.total() for symbol, count in symbols.items()} if len(symbols) > 1 else {}
    without_surface_groups = formula.removesuffix("Tx")
    try:
        composition = parse_formula(_SYMBOL_OR_AMOUNT.sub(_with_typical_amount, without_surface_groups))
    except CompsieveError:
        return {}
    return composition if len(composition) > 1 else {}


def _with_typical_amount(found: re.Match[str]) -> str:
    """A number for the `1-x` and `x` of `La1-xSrxMnO3`. An `x` that stands alone, as in `NiOx`, is 1."""
    if not found["amount"]:
        return found[0]
    if found["amount"] in "xyz" and not re.search(rf"[-+]\d?{found['amount']}", found.string):
        return "1"
    total = 0.0
    for sign, number, variable in re.findall(r"([-+]?)(?=[\dxyzδ])([\d.]*)([xyzδ]?)", found["amount"]):
        size = {"": 1.0, "δ": 0.0}.get(variable, _TYPICAL_SUBSTITUTION)
        total += float(sign + (number or "1")) * size
    return f"{max(total, 0):.4f}"


def element_names() -> dict[str, str]:
    """The symbol for each element's name, where the name mostly means the element in a material."""
    import periodictable

    names = {element.name: element.symbol for element in periodictable.elements if element.symbol in ELEMENTS}
    return {name: symbol for name, symbol in names.items() if name not in _NOT_MATERIALS}


@cache
def _material_words() -> dict[str, str]:
    return element_names() | {word: symbol for symbol, words in _COMPOUND_WORDS.items() for word in words.split()}
