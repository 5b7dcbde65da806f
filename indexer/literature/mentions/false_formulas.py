"""Notations that spell element symbols without naming a compound: `I2-II-IV-VI4`, `FP32`, `AuNCs`, `S-N curve`.

Only the index applies these rules. The tokeniser does not, since its output is part of every word model's identity.
"""

import re

from compsieve.indexer.literature.text.chemistry import AMOUNT, SYMBOL, ion_element

_LONG_NUMERAL = r"(?:VI{1,3}|IV|I{2,3})"  # `I` and `V` alone are also iodine and vanadium
_NUMERAL = rf"(?:{_LONG_NUMERAL}|V|I)"
_GROUP = rf"{_NUMERAL}(?:{AMOUNT})?"
_GROUP_NOTATIONS = (
    rf"(?!V-V\b|I-I\b){_GROUP}(?:[-/]{_GROUP})+",  # III-V, I2-II-IV-VI4; V-V is a pair of atoms
    rf"(?=\w*(?:II|IV|[IV]\d+V))(?:{_GROUP}){{2,5}}",  # V2VI3, but not VI3
    rf"(?=\w*(?:II|IV|VI))(?:[ABCDMX]\d?{_NUMERAL}\d?){{2,5}}",  # AIBIIICVI2
    rf"(?<=[Gg]roup[- ]){_GROUP}",
)
_NUMERALS = re.compile(rf"\b(?:{'|'.join(_GROUP_NOTATIONS)})\b|(?<=[A-Za-z]\()[IV](?=\))")  # the last is `Cu(I)`
# A count after the numeral makes it iodine, as in `CsVI3`.
_OXIDATION_STATE = re.compile(rf"\b([A-Z][a-z]){_LONG_NUMERAL}(?=[A-Z]|\b)")
# Nanoclusters, nanowires, single atoms and single crystals, which would read as Cs, W and As.
_FORM = re.compile(r"(?:(?<=[a-z\d])|(?<=[a-z\d]O))(?:NCs|NWs?|SAs|SCs)\b")
_CHARGE = re.compile(r"(?<=O[3-8])[2-4](?=-(?!\w))")  # that of `MoO42-`, which has lost its superscript
_PRICE = re.compile(r"\bUS(?=\d+(?:[.,]\d|/| ?(?:[mb]illion|trillion|per)\b))")

# The elements with a symbol of one letter, in the order in which formulas write them: BF4 and CS2, never FB4 or SC2.
_WRITING_ORDER = "KYUVWBCPNHSIOF"
_NONMETALS = _WRITING_ORDER[_WRITING_ORDER.index("B") :]
_NUMBERED_ACRONYM = re.compile(r"([A-Z])[A-Z]*([A-Z])(\d+)")
_MUTATION = re.compile(r"[A-Z][2-9]\d[A-Z]")
_ORGANIC_GROUP = re.compile(r"OA[cm]|AcO(?!\d)")  # acetate and oleylamine, not actinium and americium
# The y and z of `Py`, `Cy` and `Hz`. As amounts they follow an anion, as in `MnOy`, or come with other amounts.
_SYLLABLE = re.compile(r"[BCHP][yz]")
_OTHER_AMOUNT = re.compile(r"x|[-+]\d?[yz]|\d\.\d")

_BOND_AFTER = re.compile(r"[- ](?i:bond)")
_MATERIAL_AFTER = re.compile(
    r"[- ](?i:alloy|system|compound|film|coating|glass|ceramic|based|binar|ternar|phase diagram|(?:electro)?catalyst)"
)


def without_false_symbols(sentence: str) -> str:
    """The sentence with no group, oxidation state, charge, abbreviated form or currency left to read as a formula."""
    sentence = _OXIDATION_STATE.sub(_without_state, _CHARGE.sub("", _FORM.sub("", sentence)))
    for notation in (_NUMERALS, _PRICE):
        sentence = notation.sub(lambda found: found[0].lower(), sentence)
    return sentence


def is_label(word: str) -> bool:
    """Whether a word that parses as a formula is a name or an abbreviation instead: `SYK4`, `K88H`, `PyPI`, `HOAc`."""
    if found := _NUMBERED_ACRONYM.fullmatch(word):
        first, last, number = found.groups()
        is_backwards = _WRITING_ORDER.find(last) <= _WRITING_ORDER.find(first)
        return first in _NONMETALS and (is_backwards or len(number) > 1)
    has_syllable = _SYLLABLE.search(word) and not _OTHER_AMOUNT.search(word)
    return bool(has_syllable or _MUTATION.fullmatch(word) or _ORGANIC_GROUP.search(word))


def is_material_system(system: str, after: str) -> bool:
    """Whether symbols joined by hyphens, followed by this text, name a material.

    `Co-O-Co` and `W-O bonds` name bonds. Single letters are mostly initials or axes, as in `P-V`, unless a word such as
    `alloy` follows.
    """
    symbols = re.findall(SYMBOL, system)
    if len(set(symbols)) < len(symbols) or _BOND_AFTER.match(after):
        return False
    return not system.isupper() or bool(_MATERIAL_AFTER.match(after))


def _without_state(found: re.Match[str]) -> str:
    """`RuVI` and the `FeIV` of `FeIVO` as an ion, which counts for its element alone."""
    ion = f"{found[1]}II"
    return f"{ion} " if ion_element(ion) else found[0]
