"""Which words in running text mention an element.

A symbol's letters are often something else: `In` opens a sentence, `K` follows a temperature, `SOC` and `CNN` are
acronyms, `P21` is a space group. Counted as elements, these would outnumber the real mentions.
"""

import re

from compsieve.store.model.composition import SYMBOLS

# No weighable amount exists from fermium on, so Fm, No, Mt, Ts and the like always mean something else.
_ELEMENTS = SYMBOLS[: SYMBOLS.index("Fm")]
ELEMENTS = frozenset(_ELEMENTS)
ALSO_WORDS = frozenset({"In", "As", "At", "Be", "He", "No", "Am", "I"})

SYMBOL = "|".join(sorted(_ELEMENTS, key=len, reverse=True))
AMOUNT = r"(?:\d{1,3}(?:\.\d{1,4})?[xyz]?|[xyzδ])(?:[-+]\d?[xyzδ]){0,3}"

_FORMULA = re.compile(rf"(?:(?:{SYMBOL}|\))(?:{AMOUNT})?+|\()+(?:Tx)?")  # Tx closes an MXene
_SYMBOL = re.compile(SYMBOL)
_ION = re.compile(rf"({SYMBOL})\d?\+|([A-Z][a-z])(?:\d+|II|III|IV|NPs?)")
# Capitals alone are an acronym, and a capital with a number is a label, unless listed here.
_MOLECULES = re.compile(r"[HNOFI]2|O3|C60|CO|NO|OH|OOH|KOH|COOH|HCOOH?|CHO|HCN|HF|KI|KF|BN|WC|VN|VC")
# Labels that parse as formulas: plural acronyms, a written count of one, units and trade names.
_LOOKALIKE = re.compile(r"[A-Z]+s|[A-Z\d]*[A-Z](?:1|0\d*|\d{3})(?:[A-Z]\d*)*|S[UO]\d\d+|SU\d|GeV|KPa|RhB|CoV|HeLa|CP2K")

_DOUBTFUL = re.compile(r"(?=[A-Z][a-z]?\b)(?<!\w)(?:[HBCNOFPSKVYIWU]|In|As|At|Be|He|Am|Co|Re|Pa|Pm|Cm|Tc)\b")
_UNITS = frozenset({"K", "V", "W", "C", "N", "F", "S", "H", "Pa"})
_MOSTLY_VARIABLES = frozenset({"I", "U", "K", "B", "Tc", "Pa", "Pm", "Cm", "At", "Am"})

# Cues in the few characters on either side of a lone symbol; `_is_element` weighs them.
_NEIGHBOUR = rf"(?:(?!I|A[st])(?:{SYMBOL})|\bIn|\bAs)"
_CHEMICAL_BEFORE = re.compile(rf"(?:\b{_NEIGHBOUR}(?:[-/:@]|, ?|,? and |,? or )|\b[AMRX] ?= ?|doped with )$")
_CHEMICAL_AFTER = re.compile(
    rf"\+(?!\w)|(?:[-/:@]|, ?|,? and |,? or ){_NEIGHBOUR}\b|[- ](?:co-?)?(?i:dop|atom|ion|cation|anion|vacanc|based"
    r"|rich|substitut|alloy|metal|content|intercalat|adatom|\d[spdf])"
)
_NUMBER_BEFORE = re.compile(
    r"(?:(?<![\w.])[\d.]+\)? ?-?|° ?|\b(?:m[VAWF]|[FJWAS]|cm\d?|mol|m)/|\b(?:c?m\d?|mol|[WJ]) )$"
)
_UNIT_AFTER = re.compile(r" ?-[12]\b|/(?:[cm]?m|k?g|dec|K|s)\d?\b| (?:[cm]?m|k?g|vs|versus)\b")
_LABEL_BEFORE = re.compile(
    r"(?i:type|part|model|class|phase|figure|fig|table|rev|lett|chem|phys|vitamin|spin)\W{1,2}$|\b[A-Za-z][.(] ?$"
)
_SURNAME_BEFORE = re.compile(r"(?:^|[A-Z][a-z]+, )$")
_LABEL_AFTER = re.compile(
    r" ?[=<>~≈≤≥]|'|\.(?:-?[A-Z]\.|[,;]| [A-Z]\.)|\((?:\d|[A-Za-z])[,)]|-[1-6]\d?[a-z]?\b"
    r"|[- ](?i:shape|type|scheme|point|valley|edge|shell|band|matri|wave|body|junction|phase|field|state|theor|factor)"
)
_PROSE_AFTER = re.compile(
    r"[- ](?i:situ|operando|vivo|vitro|plane|depth|prepared|synthesi|grown|deposited|cast|built|this|these|the|an?\b"
    r"|our|we|such|order|addition|particular|contrast|well|summary|conclusion|context|memory|gap)"
    r"| [A-Z][a-z]{3}|\. Chem"
)
_CO_PREFIX = re.compile(r"-(?i:exist|operat|occur|precipitat|sputter|deposit|catalyst|electroly|design|reduc|solvent)")


def elements_in(word: str) -> list[str]:
    """The elements of a symbol, ion or formula, each once and in order. Empty for any other word."""
    if word in ELEMENTS:
        return [word]
    if element := ion_element(word):
        return [element]
    if not _FORMULA.fullmatch(word) or _LOOKALIKE.fullmatch(word):
        return []
    found = list(dict.fromkeys(_SYMBOL.findall(word)))
    acronym = word.isalpha() and word.isupper()
    return found if _MOLECULES.fullmatch(word) or (len(found) > 1 and not acronym) else []


def ion_element(word: str) -> str | None:
    """The element of `Fe3+`, `CoII`, `Au25` or `AuNPs`."""
    found = _ION.fullmatch(word)
    symbol = found and (found[1] or found[2])
    return symbol if symbol in ELEMENTS else None


def lower_lookalikes(sentence: str) -> str:
    """Put in lower case each lone symbol that, where it stands, is a word, a unit, a variable or an initial."""
    return _DOUBTFUL.sub(lambda found: found[0] if _is_element(*_in_context(found)) else found[0].lower(), sentence)


def without_lookalikes(concept: str) -> str:
    """Blank out each symbol that is plainly no element, as in `at 300 K` or `In-plane`. Any other is meant as one."""

    def kept(found: re.Match[str]) -> str:
        before, symbol, after = _in_context(found)
        prose = symbol in ALSO_WORDS and after.startswith(("-", " situ")) and _PROSE_AFTER.match(after)
        return " " * len(symbol) if prose or _is_quantity(before, symbol, after) else symbol

    return _DOUBTFUL.sub(kept, concept)


def is_variable(symbol: str, after: str) -> bool:
    """Whether a symbol that follows a word such as `high` is a quantity: that of `high-Tc`, not of `high B content`."""
    return symbol in _MOSTLY_VARIABLES and not _CHEMICAL_AFTER.match(after)


def _in_context(found: re.Match[str]) -> tuple[str, str, str]:
    """The text just before a symbol, the symbol, and the text just after it."""
    start, end = found.span()
    return found.string[max(0, start - 16) : start], found[0], found.string[end : end + 20]


def _is_quantity(before: str, symbol: str, after: str) -> bool:
    """Whether a symbol is a unit here, or an axis of an I-V curve."""
    if symbol in _UNITS and (_NUMBER_BEFORE.search(before) or _UNIT_AFTER.match(after)):
        return True
    return before.endswith(("I-", "J-")) or (symbol in "IC" and after.startswith("-V "))


def _is_element(before: str, symbol: str, after: str) -> bool:
    """Whether a lone symbol means its element, going by the text on either side."""
    if symbol in ALSO_WORDS and not any(character.isalnum() for character in before):
        return False
    if symbol == "Co":
        return not _CO_PREFIX.match(after)
    if _is_quantity(before, symbol, after):
        return False
    if _CHEMICAL_BEFORE.search(before) or _CHEMICAL_AFTER.match(after):
        return True
    if symbol in _MOSTLY_VARIABLES:
        return False
    if symbol in ALSO_WORDS:
        return not _PROSE_AFTER.match(after)
    if symbol == "Re":
        return not after.startswith(("-", "=", " ="))
    if not after and _SURNAME_BEFORE.search(before):  # the sentence was cut at an author's initial
        return False
    return not (_LABEL_BEFORE.search(before) or _LABEL_AFTER.match(after))
