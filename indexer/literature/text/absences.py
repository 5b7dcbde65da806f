"""What a phrase says that a material must not hold, as in `lead-free piezoelectric` or `without Pt or Ir`."""

import re
from dataclasses import dataclass

from compsieve.store.model.composition import NAMED_ELEMENTS, SYMBOLS

_PLATINUM_GROUP = "Ru Rh Pd Os Ir Pt"
_RARE_EARTHS = " ".join(SYMBOLS[SYMBOLS.index("La") : SYMBOLS.index("Hf")])
_RADIOACTIVE = " ".join(["Tc", "Pm", *SYMBOLS[SYMBOLS.index("Po") :]])
_CLASSES = {
    "(?:noble|precious)(?:[- ]metal)?": f"{_PLATINUM_GROUP} Ag Au",
    "pgm|(?:platinum|pt)[- ]group(?:[- ]metal)?": _PLATINUM_GROUP,
    "rare[- ]earth(?:[- ](?:element|metal))?": f"Sc Y {_RARE_EARTHS}",
    "lanthanide": _RARE_EARTHS,
    "toxic(?:[- ](?:element|metal))?|heavy[- ]metal": f"Be As Cd Hg Tl Pb {_RADIOACTIVE}",
    "radioactive(?:[- ]element)?": _RADIOACTIVE,
    "halogen|halide": "F Cl Br I",
    "chalcogen|chalcogenide": "S Se Te",
    "oxide": "O",
    "nitride": "N",
    "carbide": "C",
    "hydride": "H",
    "fluoride": "F",
    "chloride": "Cl",
    "bromide": "Br",
    "iodide": "I",
    "sul(?:f|ph)ide": "S",
    "selenide": "Se",
    "telluride": "Te",
    "phosphide": "P",
    "arsenide": "As",
    "antimonide": "Sb",
}
# `carbon-free fuel` and `without oxygen` are about a process, not about what the material holds.
_GASES = {"H", "C", "N", "O"}
_ELEMENTS = {name: symbol for name, symbol in NAMED_ELEMENTS.items() if symbol not in _GASES}
_ELEMENT_SYMBOLS = [symbol for symbol in SYMBOLS[: SYMBOLS.index("Am")] if symbol not in _GASES]

_THING = rf"\b(?:(?i:(?:{'|'.join(_CLASSES)})s?|{'|'.join(_ELEMENTS)})|{'|'.join(_ELEMENT_SYMBOLS)})\b"
_AND = r"-?(?:,? (?:and|or|nor) |, ?| ?[/&] ?)"
_THINGS = rf"{_THING}(?:{_AND}{_THING})*"
_OTHER_FREEDOM = "energ|electron|carrier|radical|standing|surface|layer"
# In `without chlorine evolution` and `no lithium dendrites`, the element only says which trouble is meant.
_TROUBLE = "evolution|dendrite|plating|leak|leach|dissolution|loss|corrosion|poisoning|vacanc|segregation|migration"
_REFUSAL = "without|not|nothing|neither|except|excluding|exclude|avoiding|avoid|free of|free from"
_ABSENCE = re.compile(
    rf"{_THINGS}[- ](?i:free)\b(?![- ](?i:{_OTHER_FREEDOM}))"
    rf"|\b(?:(?i:{_REFUSAL})(?: any| an?| using| containing| with)? |[Nn]o |"
    rf"(?i:non)[- ])(?>{_THINGS})(?![- ](?i:{_TROUBLE}))(?:-based|-containing)?"
)
# The words that led up to an absence at the end of a phrase, as in `cathode that contains no cobalt`.
_LEAD_UP = re.compile(r"(?i)(?:[,; ]+(?:with|but|and|that|which|is|are|has|have|contains?|containing|using))+$")
# What joined an absence to its neighbours, as in `both lead-free and cadmium-free` or `cheap, lead-free, stable`.
_JOINTS = r"(?:[,;/&+ ]|(?<![\w-])(?:and|or|nor|but|yet|both|either|also|as well as)(?![\w-]))*"
_GAP = "\0"
_GAPS = re.compile(rf"(?P<before>{_JOINTS}){_GAP}(?:{_JOINTS}{_GAP})*(?P<after>{_JOINTS})")
_BRACKETED_GAP = re.compile(rf"[(\[]{_JOINTS}(?:{_GAP}{_JOINTS})+[)\]]")


@dataclass(frozen=True)
class Wish:
    """A phrase, taken apart."""

    purpose: str
    """The words to look up. A paper on lead-free solder names lead, so those on absence would mislead."""
    absent: frozenset[str]
    """The symbols of the elements that it rules out."""


def read_wish(phrase: str) -> Wish:
    """Split a phrase into what the material is for and the elements that it must not hold."""
    plain = re.sub("[‐‑–—]", "-", " ".join(phrase.split()))
    plain = re.sub(r"(?i)\bnon(?=toxic|noble|precious)", "non-", plain)
    things = [thing for absence in _ABSENCE.findall(plain) for thing in re.findall(_THING, absence)]
    if not things:
        return Wish(phrase, frozenset())
    gapped = _BRACKETED_GAP.sub(_GAP, _ABSENCE.sub(_GAP, plain))
    rest = " ".join(_GAPS.sub(_closed, gapped).split()).strip(",; ")
    purpose = _LEAD_UP.sub("", rest) if re.search(r"\w", rest) else phrase
    return Wish(purpose, frozenset(symbol for thing in things for symbol in _symbols(thing)))


def _closed(gap: re.Match[str]) -> str:
    """What takes the place of absences and their joints: one joint if it still joins two things, or else a space."""
    left, right = gap.string[: gap.start()], gap.string[gap.end() :]
    if not re.search(r"[\w)\]%]$", left) or not re.match(r"[\w(\[]", right):
        return ""
    before, after = gap["before"], gap["after"]
    is_alternative = before.split()[-1:] == ["or"]  # as in `solder or lead-free glass`
    if is_alternative and not after.strip():
        return before
    return after if before.strip() and after.strip() else " "


def _symbols(thing: str) -> list[str]:
    """The elements that a symbol, a name or the name of a class stands for."""
    for pattern, symbols in _CLASSES.items():
        if re.fullmatch(f"(?:{pattern})s?", thing.lower()):
            return symbols.split()
    return [_ELEMENTS.get(thing.lower(), thing)]
