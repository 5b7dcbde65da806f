"""Units of measurements: telling one from another word, their spellings, and their SI prefixes."""

import re
import unicodedata

_EXPONENTS = {"f": -15, "p": -12, "n": -9, "u": -6, "m": -3, "c": -2, "d": -1, "h": 2, "k": 3, "M": 6, "G": 9, "T": 12}
_PREFIXABLE = "A V Ω S F H W J C K N Pa Hz T eV Wh Ah mol M m g s L l bar Torr Oe Gy Bq Wb cd lm lx P cal emu G B"
_OTHERS = (
    "% °C °F ° degC deg rad Å Ao h hr min sec day days ppm ppb dB HV HB HRC HRB HK psi ksi atm rpm sccm counts cps "
    "au a.u. arb.u. arb.units sq □ dec decade cycles at.% wt.% at% wt% mol% vol% atom f.u. - 1"
)
_PREFIX = f"[{''.join(_EXPONENTS)}]"
_BASES = "|".join(sorted(_PREFIXABLE.split(), key=len, reverse=True))
_FACTOR = f"(?:{_PREFIX}?(?:{_BASES})|{'|'.join(map(re.escape, _OTHERS.split()))})(?:-?[1-3])?"
_UNIT = re.compile(rf"(?:[x×]?10-?\d+ ?|1[eE]-?\d+ ?)?{_FACTOR}(?:[ /*·⋅.-]{_FACTOR}){{0,4}}(?:[ _]vs\.? .*|[ _]RHE)?")
# The `cm-2` of `mA cm-2` or `mAcm-2`, but not the `m-1` of `cm-1`.
_DIVISOR = re.compile(rf"(?:(?<=\w)[ *·⋅.]|(?<=[A-ZΩ]))({_PREFIX}?(?:{_BASES})|h|min|dec)-([1-3])(?![\d.])")
_RUN_TOGETHER = re.compile(f"{_PREFIX}?Ω{_PREFIX}?m|.*/{_FACTOR}{_FACTOR}")  # mΩcm, W/mK


def is_unit(text: str) -> bool:
    """Whether a text is a unit, as `mA/cm²` is and `annealed` is not."""
    spelled = _respelled(text)
    return len(text) <= 30 and bool(_UNIT.fullmatch(spelled) or _RUN_TOGETHER.fullmatch(spelled))


def plain_unit(unit: str) -> str:
    """One spelling for `Ohm` and `Ω`, `uA` and `µA`, `cm^2` and `cm²`, `S cm-1` and `S/cm`.

    Other letter case counts: mΩ is not MΩ.
    """
    divided = _DIVISOR.sub(lambda found: f"/{found[1]}{found[2].replace('1', '')}", _respelled(unit))
    return "".join(divided.split())


def without_prefixes(unit: str) -> str:
    """What `mA/cm²` and `A/m²` have in common."""
    return re.sub(f"(?<![A-Za-z]){_PREFIX}(?=[A-Za-zΩ])", "", plain_unit(unit))


def decades_between(unit: str, wanted: str) -> int | None:
    """The power of ten that turns values in one unit into another. None unless only their first SI prefix differs."""
    if plain_unit(unit) == plain_unit(wanted):
        return 0
    ours, theirs = _by_base(unit), _by_base(wanted)
    return next((ours[base] - theirs[base] for base in ours if base in theirs), None)


def _by_base(unit: str) -> dict[str, int]:
    """The units that this one is a multiple of, with the exponents: `mA` is 1e-3 `A`, and `mm2` is 1e-6 `m2`."""
    plain = plain_unit(unit)
    found = {plain: 0}
    if prefixed := re.match(f"({_PREFIX})(?:{_BASES})(-?[1-3])?", plain):
        found[plain[1:]] = _EXPONENTS[prefixed[1]] * int(prefixed[2] or 1)
    return found


def _respelled(unit: str) -> str:
    text = unicodedata.normalize("NFKC", unit).strip().replace("^", "").replace("−", "-").replace("μ", "u")
    return re.sub("(?i)ohms?", "Ω", text)
