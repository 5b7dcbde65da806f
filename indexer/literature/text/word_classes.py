"""Which words cannot name a property or a kind of material: verbs, adverbs and units."""

import re
from functools import cache
from pathlib import Path

VERBS = Path(__file__).parents[2] / "bundled" / "verbs.txt"
"""The words that the bundled model's corpus mostly uses as verbs. scripts/build_verbs.py lists them."""

_VERB_ENDING = re.compile(r"\w{3,}(?<!s)(?:ize|ify|yze)")
_ADVERB = re.compile(
    r"\w{2,}ly(?<!anomaly)(?<!assembly)(?<!family)(?<!supply)|\w*(?:wards?|wise|where|times)|there\w+"
    r"|almost|alone|altogether|apart|aside|away|behind|besides?|beyond|else|enough|far|indeed|instead|later|never"
    r"|perhaps|quite|somewhat|soon|today|together|twice|unlike|well"
)
_UNIT = re.compile(
    r"(?:tera|giga|mega|kilo|deci|centi|milli|micro|nano|pico|femto|atto|sub)*"
    r"(?:met(?:er|re)|gram|second|ampere|kelvin|mole?|volt|watt|joule|pascal|hertz|ohm|tesla|lit(?:er|re)|electronvolt)s?"
    r"|(?:angstrom|micron|minute|hour|day|week|month|year|decade|celsius|percent|torr|bar|atm|dec|min|rpm|pp[mb]|emu)s?"
    r"|[kmnuμ](?:mol|cal|bar)"
)


def can_describe(word: str) -> bool:
    """Whether a word in lower case is neither a verb, an adverb nor a unit."""
    patterns = (_VERB_ENDING, _ADVERB, _UNIT)
    return word not in _verbs() and not any(pattern.fullmatch(word) for pattern in patterns)


@cache
def _verbs() -> frozenset[str]:
    return frozenset(VERBS.read_text(encoding="utf-8").split())
