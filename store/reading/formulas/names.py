"""Names that can be spelled from symbols but are no formulas, such as YBCO and Hg1201.

Each rule looks at symbols and amounts alone, without spaces. A column is searched for them with `SUSPECT`.
"""

import re
from dataclasses import dataclass

from .tokens import UnreadableError

_FAMILY = "it is the name of a family or grade, not a formula"
_ABBREVIATION = "it reads as an abbreviation, not a formula"
LIGAND = "it abbreviates a ligand or an anion, such as acetate. Write out its atoms"
_ZERO = "it may have a zero in place of the letter O"
_CHLORINE = "it may have a capital I or a one in place of the l of Cl"
_ONE = "[A-Z][a-z]?"
_NO_OXYGEN = "[A-NP-Z][a-z]?"
SOLVENT = "(?:H2O2?|D2O|NH3|HCl|CH3OH|C2H5OH|CH3CN)"


@dataclass(frozen=True)
class _Rule:
    pattern: str
    reason: str
    unless: str = ""


_RULES = (
    _Rule("NaN", "it may be a missing value, or sodium and nitrogen. Leave the cell empty, or write Na1N1"),
    # Hg1201, Y123 and Al6061. Boron, silicon and germanium do have cells of hundreds of atoms.
    _Rule(rf"{_ONE}[0-9]{{3,}}", _FAMILY, unless=rf"{_ONE}100|(?:B|Si|Ge)[0-9]{{3}}"),
    # BiPb2223, NiCoMn811 and SS304: the digits stand for one element each, or number a grade.
    _Rule(r"[A-Za-z()]+[0-9]{4,}|.*O[0-9]{4,}", _FAMILY),
    _Rule(rf"(?:(?:{_ONE}){{3,}}|(?:{_ONE})+O)[0-9]{{3}}", _FAMILY),
    _Rule(r"[A-Z]{2,}[0-9]{3}|[A-Z]{3,}[0-9]{2}", _FAMILY),
    _Rule(
        r"Ti64|Ti6Al(?:4V|7Nb|2Sn4Zr[26]Mo)|AlSi(?:7|9|10|12)(?:Mg|Cu3)",
        "it is the trade name of an alloy, whose numbers are weight percent",
    ),
    # YBCO, NdBCO7 and BSCF: initials of barium, strontium, cobalt or copper, then oxygen or iron.
    _Rule(r"[A-Za-z]*[BCS]C[OF][0-9.]*|[A-Za-z]+BC[ou]O", _ABBREVIATION),
    # Classes of material whose names spell their elements.
    _Rule(r"(?:Li|Na)(?:PON|SICON)|(?:Si)?AlON|AlNiCo[0-9]", _FAMILY),
    _Rule(r"[OP][23](?:Li|Na|K)[0-9.]*[A-Z].*O2", "its first symbol may be the label of a structure"),
    _Rule(
        r"[A-Z]{3,}",
        _ABBREVIATION,
        # Beside potassium or yttrium, B and N are the initials of barium or bismuth, and of niobate.
        unless=r"BCN|COS|C?H[CHNO]*O[CHNO]*|CHN|HCN|HNO?S|HK[OS]|KHO|K[OS]CN"
        r"|(?![KY]B|K[^C]N|B.[KY])(?:[KUVWY][A-Z][FHNS]|[BCFHIN][A-Z][KUY])",
    ),
    _Rule(r"[A-Z]*(?:BB|CC|FF|HH|KK|NN|PP|SS|VV|WW)[A-Z]*|[BCFINPS]{3,}[0-9]*\.[0-9]+", _ABBREVIATION),
    _Rule(r"[A-Z]*D[A-Z]*[0-9]?", _ABBREVIATION, unless=r"[BCKNPUVY]D[2-4]"),
    _Rule(r".*\((?:O?Ac|AcO|OTs|OPr)\).*|.+OAc|AcO(?:H|Li|Na|K|Rb|Cs|Ag|NH4)", LIGAND),
    _Rule(r"[A-Z][a-z]?\(?(?:FSI|BOB|DFOB|ODFB|DFP)\)?[23]?", LIGAND),  # the salts of battery electrolytes
    _Rule(r"(?:Ag|Au|Pt|Pd|Cu|Si)(?:NP|NW|NCs)|[A-Z]{2,}(?:Cs|Os|As|Ts|Ds|Es|Hs)", _ABBREVIATION),
    # No neutral oxide has three metals to one oxygen.
    _Rule(
        r"(?:[A-Z][a-z]|[KVWY]){3,}O",
        "it names the elements of an oxide without their amounts",
        unless=r".*(?:As|Sb|Bi|Se|Te|Cl|Br|Si|Ge).*",
    ),
    _Rule(r".*[O)][0-9]{2,}H2O", "it may be a hydrate that has lost its dot"),
    _Rule(r".*[0-9]OY", "its last letter may be yttrium, or an open amount of oxygen"),
    # LiCo02, LiMn204 and Li4Ti5012. Boron and carbon do have cells of hundreds of atoms.
    _Rule(
        rf"(?:{_NO_OXYGEN}[0-9]?(?:\.[0-9]+)?)*{_NO_OXYGEN}[1-9]?0[1-9][0-9]?",
        _ZERO,
        unless=rf"{_ONE}[1-9]0[1-9]|.*[BC][1-9]0[1-9]",
    ),
    # Carbide iodides are those of the rare earths and zirconium, or organic.
    _Rule(
        r".*[a-zA-Z0-9)]CI(?:[^nr].*)?",
        _CHLORINE,
        unless=r".*H(?:[^a-z].*)?|(?:K|Rb|Cs)?(?:Sc|Y|Zr|La|Ce|Pr|Nd|Gd|Tb|Dy|Ho|Er|Lu)[0-9]+CI[0-9]*",
    ),
    # Whoever writes the 1 of C1 gives every symbol an amount.
    _Rule(r"(?:Li|Na|K|Rb|Cs|Ag).*C1(?:[A-Z].*)?", _CHLORINE, unless=rf"(?:{_ONE}[0-9.]+)+"),
    _Rule(r".*II(?:[^nr].*)?|.*[a-z](?:IV|VI)[23]?O[0-9]*", "an oxidation state needs brackets, as in Fe(III)2O3"),
    _Rule(
        rf".*\.[0-9]+{SOLVENT}|[^.]*O[0-9]*\.[0-9]+[A-Z][^.]*O[0-9]*",
        "the dot may be a decimal point or mark a hydrate. Write a hydrate with · or *, as in CoCl2·6H2O, "
        "and for a decimal amount put the water in brackets, as in CoCl2.6(H2O)",
    ),
)

SUSPECT = "|".join(f"(?:{rule.pattern})" for rule in _RULES)
"""Matches the whole of every text that `refuse_names` refuses, and few others."""
_SUSPECT = re.compile(SUSPECT)


def refuse_names(text: str) -> None:
    """Refuse symbols and amounts that are more likely a name, or that have a second reading."""
    if not _SUSPECT.fullmatch(text):
        return
    for rule in _RULES:
        if re.fullmatch(rule.pattern, text) and not re.fullmatch(rule.unless, text):
            raise UnreadableError(rule.reason)
