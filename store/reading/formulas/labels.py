"""What is written on a formula without being part of it: labels, remarks, oxidation states and open deficits."""

import re

from .names import LIGAND
from .tokens import ANIONS, DECIMAL, MONOVALENT, Note, UnreadableError

_GREEK = "[α-ω]|(?i:alpha|beta|gamma|delta|epsilon|kappa|lambda|theta)"
_LATTICE = "FCC|BCC|HCP|BCT|DHCP"
_POLYTYPE = "[0-9]{1,2}[HTRCM]d?|[0-3]D|Td"
_STACKING = "[OP]'*[1-3]'*(?:/[OP]'*[1-3])*"  # of layered oxides
_STRUKTURBERICHT = (
    "A(?:[1-4]|1[25])|B(?:[1-4]|8[12]?|19|2[07]|3[23])|C(?:1b?|1[14-6]b?|36|40|49|54)|L[12]_?[0-2]|D0_?[0-9]{1,2}"
)
STRUCTURE = f"(?:{_LATTICE}|{_POLYTYPE}|{_STACKING}|{_STRUKTURBERICHT})'*"
_WORD = "[a-w]|fcc|bcc|hcp|wz|zb|nano|meso|poly|amorphous|cubic|tetragonal|hexagonal|monoclinic|rutile|anatase|spinel"
_PREFIX = re.compile(
    rf"(?:(?:{_GREEK}|{_WORD})'*|(?P<structure>{STRUCTURE}))(?:-type[- ]| ?- ?)|[α-ω]'* ?|(?:{_WORD})(?<=...) "
)

_REMARK = re.compile(r"(?P<formula>.*[^ ])(?P<space> ?)\((?P<remark>[^()]*)\)")
_PLAIN_REMARK = re.compile(rf"(?:{_GREEK})'*|[sg]|[a-z]{{2}}[a-z -]*|[0-9]+ ?°C|at\.? ?%|mp-[0-9]+")
# Any other short word that is joined to a formula may be a ligand, as in Li(acac) and NiCl2(dme).
_SHORT_REMARK = re.compile(
    rf"{_GREEK}|{_WORD}|(?i:{_LATTICE})|aq|cr|am|liq|gas|solid|glass|bulk|film|foil|foam|wire|pure|dry|ortho|mono|hex"
    "|red|black|white|gr[ae]y|high|low|old|new|ref|exp|calc"
)
_CHANGES_COMPOSITION = re.compile(
    r"dop|with|coat|rich|poor|defic|excess|substit|load|composite|hydrat|wt|weight|mass|^on |^in "
)
_COMMON_IONS = re.compile(
    r"OH|CN|CO|NO|SCN|NCS|OCN|NCO|OOH|HCOO|COOH|PS4|NH[23]|H2O"
    r"|H?[0-9]?[A-Z][a-z]?[0-9]?[OFH][4-9]|H?[BCNIS]O[23]"  # PO4, Si2O7, BF4 and HCO3
)

_OXIDATION_STATE = re.compile(
    r"(?P<symbol>[A-Z][a-z]?)(?P<amount>[0-9.]*) ?\^?\((?P<state>(?i:I{1,3}|IV|VI{0,3})|[1-8]\+|\+[1-8])\)"
)
# (I) and (V) are also iodine and vanadium, so they are states only after an element that takes them.
_TAKES_STATE = {
    "I": MONOVALENT,
    "V": {"V", "Nb", "Ta", "P", "As", "Sb", "Bi", "Mo", "W", "Re", "U"},
}
_OPEN_AMOUNT = re.compile(
    rf"(?P<nominal>{DECIMAL}|(?<=O)) ?(?:[-+±]|\+/?-) ?(?:{DECIMAL})?(?P<variable>delta|δ|[xyzdε](?![a-z]))"
)
_BRACKETED_DEFICIT = re.compile(rf"(?<=[A-Za-z])\(({DECIMAL} ?[-+±] ?(?:delta|[δxyzd]))\)(?![0-9.])")  # O(7-δ)
_LARGEST_NOMINAL = 30  # in Fe100-xB20 the x is no small deficit

_ORGANIC_CATIONS = {"MA": "CH6N", "FA": "CH5N2", "GA": "CH6N3"}
_HALIDE_PEROVSKITE = re.compile(r"(?:Pb|Sn|Ge|Bi|Sb).*(?:I|Br|Cl)")
_ORGANIC_CATION = re.compile(r"\((MA|FA|GA)\)|(MA|FA|GA)(?![a-z])")


def drop_labels(text: str, notes: set[Note]) -> str:
    """The text without a structure's label before it, as in `P2-Na0.7CoO2`, or a remark in brackets after it."""
    prefix = _PREFIX.match(text)
    if prefix and _is_labelled(text[prefix.end() :], bool(prefix["structure"])):
        text = text[prefix.end() :]
        notes.add(Note.LABEL)
    found = _REMARK.fullmatch(text)
    if found and _is_remark(found["remark"], found["formula"], bool(found["space"])):
        text = found["formula"]
        notes.add(Note.LABEL)
    return text


def _is_labelled(rest: str, may_be_element: bool) -> bool:
    """Whether what follows a label is a formula of its own. In `B2-O3` and `P2-Fe80-Ni18`, the label is an element."""
    if not may_be_element:
        return bool(re.match("[A-Z(]", rest))
    return bool(re.match(r"[A-Z(][^-]*[A-Z]|[A-Z][a-z]$", rest))


def _is_remark(remark: str, formula: str, after_space: bool) -> bool:
    """Whether a last bracket holds a phase, a condition or the formula's own abbreviation."""
    if not after_space and re.fullmatch("[a-z]{2,5}", remark) and not _SHORT_REMARK.fullmatch(remark):
        raise UnreadableError(LIGAND)
    if _PLAIN_REMARK.fullmatch(remark):
        return not _CHANGES_COMPOSITION.search(remark)
    if re.fullmatch(_LATTICE + "|" + _POLYTYPE, remark):
        return True
    symbols = re.findall("[A-Z][a-z]?", formula)
    follows_compound = after_space and bool(ANIONS.intersection(symbols[-1:])) and not re.search(r"\)[0-9.]*$", formula)
    if _COMMON_IONS.fullmatch(remark) or not (follows_compound or re.fullmatch("[A-Z]{3,}", remark)):
        return False
    # An abbreviation is mostly made of the initials of the formula's elements.
    initials = {symbol[0] for symbol in symbols}
    words = re.findall("[A-Za-z]*[A-Z]{2}[A-Za-z]*", re.sub("[0-9.]", "", remark))
    capitals = [re.findall("[A-Z]", word) for word in words]
    is_abbreviation = any(3 * sum(letter in initials for letter in letters) >= 2 * len(letters) for letters in capitals)
    if not is_abbreviation or "%" in remark or _CHANGES_COMPOSITION.search(remark):
        raise UnreadableError("its last bracket may be a remark, an additive or part of the formula")
    return True


def drop_uncertainties(text: str) -> str:
    """A refined formula such as `Li0.34(1)La0.51(1)TiO3` without the errors of its last digits."""
    return re.sub(r"(\.[0-9]+)\([0-9]{1,2}\)(?![0-9.])", r"\1", text)


def drop_oxidation_states(text: str) -> str:
    """`Fe(III)2O3` as `Fe2O3`."""
    bare = _OXIDATION_STATE.sub(_without_state, text)
    if bare != text and not ANIONS & set(re.findall("[A-Z][a-z]?", bare)):
        raise UnreadableError("it names ions, not a compound")
    return bare


def _without_state(found: re.Match[str]) -> str:
    state = found["state"].upper()
    if state in _TAKES_STATE and found["symbol"] not in _TAKES_STATE[state]:
        raise UnreadableError("its (I) or (V) may be an oxidation state or an element")
    if found["amount"] and re.match("[0-9.]", found.string[found.end() :]):
        raise UnreadableError("it has two amounts in a row")
    return found["symbol"] + found["amount"]


def drop_open_amounts(text: str, notes: set[Note]) -> str:
    """`LaMnO3-δ` and `Cu2-xSe` as their nominal formulas. An x that occurs twice is a series, and stays."""

    def nominal(found: re.Match[str]) -> str:
        variable = found["variable"]
        if variable not in ("δ", "delta"):
            in_series = variable in "xyz" and text.replace("Dy", "").count(variable) > 1
            if in_series or not found["nominal"] or float(found["nominal"]) > _LARGEST_NOMINAL:
                return found[0]
        notes.add(Note.NOMINAL)
        return found["nominal"]

    return _OPEN_AMOUNT.sub(nominal, _BRACKETED_DEFICIT.sub(r"\1", text))


def spell_out_cations(text: str, notes: set[Note]) -> str:
    """`MAPbI3` as `(CH6N)PbI3`, in a halide of lead or its like."""
    if not _HALIDE_PEROVSKITE.search(text):
        return text

    def spelled(found: re.Match[str]) -> str:
        notes.add(Note.ORGANIC_CATION)
        return f"({_ORGANIC_CATIONS[found[1] or found[2]]})"

    return _ORGANIC_CATION.sub(spelled, text)
