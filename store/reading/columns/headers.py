"""What a column's header says: an element, a unit, an id or a coordinate."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from itertools import takewhile

from compsieve.store.model.composition import SYMBOLS
from compsieve.store.model.objective import PRICE


class Odds(IntEnum):
    """How likely a header is to mean the amount of an element, before its numbers are seen."""

    REMOTE = 0
    """Taken only if the sums need it: `p`, `No`, `Pt loading`."""
    EVEN = 1
    """The sums or the user must settle it: `V`, `Y`, `Tc`."""
    LIKELY = 2
    """Taken unless the sums are whole without it: `ag`, `Pr`."""
    SURE = 3


class Basis(StrEnum):
    """What an amount counts. Of columns that say different things, the first here decides."""

    VOLUME = "volume"
    SETTING = "setting"
    """A thickness, a power or a flow, which is no share of the sample."""
    ATOMS = "atom"
    WEIGHT = "weight"


@dataclass(frozen=True)
class ElementHeader:
    header: str
    symbol: str
    odds: Odds
    basis: Basis | None = None
    """Where the header or its unit says."""
    layer: str | None = None


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NAMES = (
    "hydrogen helium lithium beryllium boron carbon nitrogen oxygen fluorine neon sodium magnesium aluminium silicon "
    "phosphorus sulfur chlorine argon potassium calcium scandium titanium vanadium chromium manganese iron cobalt "
    "nickel copper zinc gallium germanium arsenic selenium bromine krypton rubidium strontium yttrium zirconium "
    "niobium molybdenum technetium ruthenium rhodium palladium silver cadmium indium tin antimony tellurium iodine "
    "xenon caesium barium lanthanum cerium praseodymium neodymium promethium samarium europium gadolinium terbium "
    "dysprosium holmium erbium thulium ytterbium lutetium hafnium tantalum tungsten rhenium osmium iridium platinum "
    "gold mercury thallium lead bismuth"
)
_NAMED = dict(zip(_NAMES.split(), SYMBOLS, strict=False)) | {"aluminum": "Al", "sulphur": "S", "cesium": "Cs"}
_SYMBOL = {symbol.lower(): symbol for symbol in SYMBOLS} | _NAMED

# Symbols that are also quantities: critical and melting temperature, roughness, remanence, modulus, flow of argon.
_ALSO_QUANTITIES = _words("Tm Pr Br Er Eu Re Nd")
_RARELY_ELEMENTS = _words("Tc He Ne Ar Kr Xe Pm Po Rn Ra Ac Pa Am Cm")
_NEVER_WEIGHED = frozenset({"At", "Fr", *SYMBOLS[SYMBOLS.index("Bk") :]})

_ATOMIC = _words("at atom atomic atoms atpct atperc mol mole molar x")
_WEIGHT = _words("wt weight mass wtpct")
_ALSO_WT = re.compile(r"(?i:\b(?:w/w|by weight|by mass|gew|masse)\b)|(?<=[ (\[])w(?=[ .-]?%)")
_VOLUME = re.compile(r"(?i)(?<![a-z])(?:vol(?:ume)?|v/v)(?![a-z])")
_SETTING = _words("nm µm μm um å thickness power w watt watts sccm flow ml µl μl ul area rate time")
_DOTTED = re.compile(r"(?<![A-Za-z])[A-Z]\. ?[A-Z](?![A-Za-z])")
_MASS_UNIT = re.compile(r"[kmuµμn]?g\b|pp[mb]w?\b")
_COMPOUND = re.compile(r"(?<![A-Za-z])(?:[A-Z][a-z]?\d+[A-Z]\w*|(?:[HNO]|CO|NO|SO)2(?![A-Za-z0-9]))")
_AMOUNT = _words(
    "% pct perc percent percentage frac fraction fractions content conc concentration comp composition amount ratio "
    "norm normalised normalized nominal measured actual target edx eds xrf xps icp wds epma of in element"
)
_LINE = re.compile(r"[klm](?:[abαβ]|alpha|beta)?|series|line|[1-4]|[spdf]")
_TOKEN = re.compile(r"[^\W\d_]+|\d+|%")
_UNIT = re.compile(r"(.*\S)\s*(?:\(([^()]*)\)|\[([^\[\]]*)\])|(.*\S)\s+(?:/|in)\s+(\S+)")
_BRACKETS = str.maketrans("（）［］", "()[]")
_LONGEST_HEADER = 100


def split_unit(header: str) -> tuple[str, str]:
    """`Current (mA)`, `Current [mA]` and `Current / mA` as a name and a unit."""
    found = _UNIT.fullmatch(header.translate(_BRACKETS)) if len(header) <= _LONGEST_HEADER else None
    if not found:
        return header, ""
    return found[1] or found[4], (found[2] or found[3] or found[5] or "").strip()


def to_symbol(text: str) -> str | None:
    """The symbol for an element's symbol or English name, in any letter case."""
    return _SYMBOL.get(text.strip().lower())


def element_header(header: str, unit: str = "") -> ElementHeader | None:
    """The element whose amount a column may hold. `unit` comes from a units row or from the cells."""
    if len(header) > _LONGEST_HEADER or _DOTTED.search(header):  # V.E. is no vanadium
        return None
    layer = re.search(r"(?i)\b(?:layer|film)[ _]?(\d*)", header)
    text = header.replace(layer[0], " ") if layer else header
    text = _COMPOUND.sub("compound", text)  # a column of Fe2O3 or of O2 holds no element
    text, unit = _ALSO_WT.sub("wt", text), _ALSO_WT.sub("wt", f" {unit}").strip()
    text = re.sub(r"\b([A-Z][a-z])([KLM][ab]?)\b|\b([xw])([A-Z][a-z])\b", r"\1\3 \2\4", text)  # NiK, xAg
    tokens = _TOKEN.findall(text)
    found = [
        ElementHeader(header, symbol, *reading, layer and (layer[1] or None))
        for place, token in enumerate(tokens)
        if (symbol := to_symbol(token)) and (reading := _weigh(tokens, place, symbol, unit or split_unit(text)[1]))
    ]
    return max(found, key=lambda each: each.odds, default=None)


def _weigh(tokens: list[str], place: int, symbol: str, unit: str) -> tuple[Odds, Basis | None] | None:
    """The odds that the token at `place` is the element and that the words round it only describe an amount."""
    token = tokens[place]
    before, after = ([word.lower() for word in part] for part in (tokens[:place], tokens[place + 1 :]))
    in_unit = {word.lower() for word in _TOKEN.findall(unit) if word != token} - {"a", "u", "1"}
    if symbol == "At" and after:
        return None
    lines = [word for word in after if _LINE.fullmatch(word)] if re.match(r"[klm]|\d[spdf]", "".join(after)) else []
    words = {*before, *after, *in_unit} - {*lines} - ({"w", "c"} if before in (["w"], ["c"]) else set())
    basis: Basis | None
    if _VOLUME.search(" ".join([*tokens, unit]).replace("v v", "v/v")):
        basis = Basis.VOLUME
    elif words & _WEIGHT or before == ["w"] or _MASS_UNIT.match(unit):
        basis = Basis.WEIGHT
    else:
        basis = Basis.ATOMS if words & _ATOMIC else Basis.SETTING if words & _SETTING else None
    described = _ATOMIC | _WEIGHT | _AMOUNT
    # Without a percent sign, `Ag mass` may be a loading, and `I (mA)` is a current.
    if basis == Basis.WEIGHT and before != ["w"] and not words & (_AMOUNT | {"wt", "wtpct"}):
        return (Odds.REMOTE, basis) if token == symbol or token.lower() in _NAMED else None
    if words - described or in_unit - described or "x" in after:
        return (Odds.REMOTE, basis) if token == symbol or token.lower() in _NAMED else None
    if symbol in _NEVER_WEIGHED:
        return Odds.REMOTE, basis
    if (basis or lines) and token == symbol:
        return Odds.SURE, basis
    if not basis and (symbol in _RARELY_ELEMENTS or (len(token) == 1 and symbol != "O")):
        return (Odds.EVEN if token == symbol else Odds.REMOTE), basis
    return (Odds.SURE if token == symbol and symbol not in _ALSO_QUANTITIES else Odds.LIKELY), basis


def stated_basis(notes: Iterable[str]) -> Basis | None:
    """Weight or volume, if a title or footnote puts the table in it, as `All results in weight%` does."""
    text = _VOLUME.sub("vol", _ALSO_WT.sub("wt", " | ".join(notes))).lower()
    text = re.sub(r"\d[\s%(]*(?:wt|weight|mass|vol)", "", text)  # `20 wt% Pt/C` names a sample
    percent = r"(?:%|percent|fraction)"
    if re.search(rf"\bat(?:om|omic)?[ .-]*{percent}", text):
        return None
    if re.search(rf"\b(?:wt|weight|mass)[ .-]*{percent}|{percent}[ (]*wt\b", text):
        return Basis.WEIGHT
    return Basis.VOLUME if re.search(rf"\bvol[ .-]*{percent}|{percent}[ (]*(?:by )?vol\b", text) else None


def header_words(header: str) -> str:
    """Lower-case words, without the unit: `SampleID` and `sample_id` are both `sample id`."""
    spaced = re.sub(r"(?<=[a-z])(?=I[Dd]|Name|No|Num)", " ", split_unit(header)[0])
    return " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))


_THING = "(?:sample|specimen|spectrum|point|spot|site|area|run|batch|wafer|plate|well|library|experiment|measurement)"
_ID = re.compile(
    rf"(?:.* )?(?:id|uuid)|name|label|sid|sample|specimen|spectrum|{_THING} ?(?:id|name|label|code|no|nr|num|number|#)"
)
_COUNTER = re.compile(
    rf"(?!area|measurement){_THING}|p|no|nr|#|number|index|idx|row|col|column(?: \d+)?|rep|replicate|repeat|"
    r"pos|position|unnamed \d+|index level \d+"
)
_AXIS = re.compile(
    r"(?:(?:stage|pos|position|coord|wafer) ?)?([xyz])(?: ?(?:pos|position|coord|coordinate))?(?: (mm|[uµμ]m|cm))?"
)
_OURS = re.compile(
    r"row(?:_2)?|index #\d+|normalised|rank|selected|front|reason|confidence|predicted|uncertainty|similarity_.*"
    r"|literature_(?:score|papers)"
)
_OUR_INTERVALS = re.compile("low|high|metric|extrapolates")
_OUR_FORECASTS = re.compile(r"(?:predicted|uncertainty)_.+|chance_(?:within|success)")
_FORMULA = re.compile(r"(?:.* )?(?:formula|composition|compound|stoichiometry)(?: .*)?|material|alloy|catalyst")
_THE_FORMULA = re.compile(
    r"(?:(?:chemical|chem|pretty|reduced|full) ?)?(?:formula|formulae|formulas|formel)(?: pretty)?"
)
_NOT_THE_SAMPLE = re.compile(
    r"\b(?:phase|structure|prototype|lattice|substrate|support|electrolyte|solvent|precursor|atmosphere|gas|impurity)s?\b"
)


def is_id(header: str) -> bool:
    """Whether a header names samples, so that its cells stay text: 007 is not 7. `Id (mA)` is a current."""
    return split_unit(header)[1] in ("", "-") and bool(_ID.fullmatch(header_words(header)))


def is_counter(header: str) -> bool:
    """Whether a header numbers samples, if its cells are text or whole numbers. Otherwise `p` is a pressure."""
    return not split_unit(header)[1] and bool(_COUNTER.fullmatch(header_words(header)))


def is_formula(header: str) -> bool:
    return bool(_FORMULA.fullmatch(header_words(header)))


def is_the_formula(header: str) -> bool:
    """Whether a header says `formula` and no more, which wins over `formula plain` and over `phase`."""
    return bool(_THE_FORMULA.fullmatch(header_words(header)))


def is_setting(header: str) -> bool:
    """Whether a column names something other than the sample, even if its cells are formulas."""
    return bool(_NOT_THE_SAMPLE.search(header_words(header)))


def is_bookkeeping(header: str) -> bool:
    """Whether a column is a date, the sum of the elements, or was written by compsieve, and so measures nothing."""
    return header_words(header) in ("total", "sum", "date", "timestamp") or bool(
        _OURS.fullmatch(header.lower() if header.isupper() else header)
    )


def own_headers(headers: Collection[str]) -> set[str]:
    """The bookkeeping among a file's headers. Beside compsieve's predictions, so are `low`, `high` and the like."""
    ours = set(filter(is_bookkeeping, headers))
    if {"predicted", "uncertainty"} <= set(headers):
        ours |= set(filter(_OUR_INTERVALS.fullmatch, headers))
    if {"row", "rank", "reason"} <= set(headers):
        ours |= set(filter(_OUR_FORECASTS.fullmatch, headers))
        if PRICE in takewhile(lambda header: header != "reason", headers):  # the user's own columns come after it
            ours.add(PRICE)
    return ours


def axis(header: str) -> str | None:
    """`x`, `y` or `z` for a coordinate on the wafer."""
    found = _AXIS.fullmatch(header_words(header))
    # `Z (Ohm)` is an impedance, and `Y (at.%)` is yttrium.
    return found[1] if found and not re.search(r"(?i)%|ohm|Ω|Pa\b|frac", split_unit(header)[1]) else None
