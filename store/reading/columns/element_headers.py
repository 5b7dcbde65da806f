"""The element that a column's header may name, and whether its amounts count atoms, weight or volume."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum, StrEnum

from compsieve.store.model.composition import NAMED_ELEMENTS, SYMBOLS

from .headers import LONGEST_HEADER, split_unit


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


_SYMBOL = {symbol.lower(): symbol for symbol in SYMBOLS} | NAMED_ELEMENTS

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

_DESCRIBE_AN_AMOUNT = _ATOMIC | _WEIGHT | _AMOUNT
_SPECTRAL_LINE = re.compile(r"[klm](?:[abαβ]|alpha|beta)?|series|line|[1-4]|[spdf]")
_TOKEN = re.compile(r"[^\W\d_]+|\d+|%")


def to_symbol(text: str) -> str | None:
    """The symbol for an element's symbol or English name, in any letter case."""
    return _SYMBOL.get(text.strip().lower())


def element_header(header: str, unit: str = "") -> ElementHeader | None:
    """The element whose amount a column may hold. `unit` comes from a units row or from the cells."""
    if len(header) > LONGEST_HEADER or _DOTTED.search(header):  # V.E. is no vanadium
        return None
    named_layer = re.search(r"(?i)\b(?:layer|film)[ _]?(\d*)", header)
    layer = (named_layer[1] or None) if named_layer else None
    text = header.replace(named_layer[0], " ") if named_layer else header
    text = _COMPOUND.sub("compound", text)  # a column of Fe2O3 or of O2 holds no element
    text = _ALSO_WT.sub("wt", text)
    text = re.sub(r"\b([A-Z][a-z])([KLM][ab]?)\b|\b([xw])([A-Z][a-z])\b", r"\1\3 \2\4", text)  # NiK, xAg
    unit = _ALSO_WT.sub("wt", f" {unit}").strip()

    tokens = _TOKEN.findall(text)
    found = []
    for place, token in enumerate(tokens):
        symbol = to_symbol(token)
        if symbol is None:
            continue
        mention = _Mention(symbol, tokens, place, unit or split_unit(text)[1])
        odds = mention.odds()
        if odds is not None:
            found.append(ElementHeader(header, symbol, odds, mention.basis, layer))
    return max(found, key=lambda each: each.odds, default=None)


class _Mention:
    """One of a header's tokens that spells an element, and the words round it."""

    def __init__(self, symbol: str, tokens: list[str], place: int, unit: str) -> None:
        self.symbol = symbol
        self.token = tokens[place]
        self.before = [word.lower() for word in tokens[:place]]
        self.after = [word.lower() for word in tokens[place + 1 :]]
        self.unit_words = {word.lower() for word in _TOKEN.findall(unit) if word != self.token} - {"a", "u", "1"}

        names_line = re.match(r"[klm]|\d[spdf]", "".join(self.after))  # as in `Ni K alpha` and `O 1s`
        self.spectral_line = set(filter(_SPECTRAL_LINE.fullmatch, self.after)) if names_line else set()
        self.words = {*self.before, *self.after, *self.unit_words} - self.spectral_line
        if self.before in (["w"], ["c"]):  # the signs for a weight fraction and a concentration
            self.words -= {"w", "c"}
        self.basis = self._basis(" ".join([*tokens, unit]), unit)

    def _basis(self, text: str, unit: str) -> Basis | None:
        if _VOLUME.search(text.replace("v v", "v/v")):
            return Basis.VOLUME
        if self.words & _WEIGHT or self.before == ["w"] or _MASS_UNIT.match(unit):
            return Basis.WEIGHT
        if self.words & _ATOMIC:
            return Basis.ATOMS
        return Basis.SETTING if self.words & _SETTING else None

    def odds(self) -> Odds | None:
        """How likely the column is to hold this element's amount. None if it cannot."""
        symbol = self.symbol
        is_symbol = self.token == symbol
        if symbol == "At" and self.after:
            return None
        if not self._describes_only_an_amount():
            return Odds.REMOTE if is_symbol or self.token.lower() in NAMED_ELEMENTS else None
        if symbol in _NEVER_WEIGHED:
            return Odds.REMOTE
        if is_symbol and (self.basis or self.spectral_line):
            return Odds.SURE
        is_letter = len(self.token) == 1 and symbol != "O"
        if not self.basis and (is_letter or symbol in _RARELY_ELEMENTS):
            return Odds.EVEN if is_symbol else Odds.REMOTE
        return Odds.SURE if is_symbol and symbol not in _ALSO_QUANTITIES else Odds.LIKELY

    def _describes_only_an_amount(self) -> bool:
        """Whether the other words only say what kind of amount it is. Those of `Ag mass` and `I (mA)` do not."""
        is_share = self.before == ["w"] or self.words & (_AMOUNT | {"wt", "wtpct"})
        if self.basis == Basis.WEIGHT and not is_share:
            return False
        return (self.words | self.unit_words) <= _DESCRIBE_AN_AMOUNT and "x" not in self.after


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
