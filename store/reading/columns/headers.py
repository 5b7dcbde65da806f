"""What a column's header says: a unit, an id, a coordinate or a formula."""

import re
from collections.abc import Collection
from itertools import takewhile

from compsieve.store.model.objective import PRICE

_UNIT = re.compile(r"(.*\S)\s*(?:\(([^()]*)\)|\[([^\[\]]*)\])|(.*\S)\s+(?:/|in)\s+(\S+)")
_BRACKETS = str.maketrans("（）［］", "()[]")
LONGEST_HEADER = 100


def split_unit(header: str) -> tuple[str, str]:
    """`Current (mA)`, `Current [mA]` and `Current / mA` as a name and a unit."""
    found = _UNIT.fullmatch(header.translate(_BRACKETS)) if len(header) <= LONGEST_HEADER else None
    if not found:
        return header, ""
    return found[1] or found[4], (found[2] or found[3] or found[5] or "").strip()


def header_words(header: str) -> str:
    """Lower-case words, without the unit: `SampleID` and `sample_id` are both `sample id`."""
    spaced = re.sub(r"(?<=[a-z])(?=I[Dd]|Name|No|Num)", " ", split_unit(header)[0])
    return " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))


_THING = "(?:sample|specimen|spectrum|point|spot|site|area|run|batch|wafer|plate|well|library|experiment|measurement)"
_ID = re.compile(
    rf"(?:.* )?(?:id|uuid)|name|label|sid|sample|specimen|spectrum|{_THING} ?(?:id|name|label|code|no|nr|num|number|#)"
    r"|code|(?:lab|compound|material) (?:code|no|nr|number|#)"
)
_COUNTER = re.compile(
    rf"(?!area|measurement){_THING}|p|no|nr|#|number|index|idx|row|col|column(?: \d+)?|rep|replicate|repeat|"
    r"pos|position|unnamed \d+|index level \d+"
)
_AXIS = re.compile(
    r"(?:(?:stage|pos|position|coord|wafer) ?)?([xyz])(?: ?(?:pos|position|coord|coordinate))?(?: (mm|[uµμ]m|cm))?"
)

_NO_LENGTH = re.compile(r"(?i)%|ohm|Ω|Pa\b|frac")  # `Z (Ohm)` is an impedance, and `Y (at.%)` is yttrium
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
    """Whether a header may stand over formulas, as `composition` and `alloy` do."""
    return bool(_FORMULA.fullmatch(header_words(header)))


def is_the_formula(header: str) -> bool:
    """Whether a header says `formula` and no more, which wins over `formula plain` and over `phase`."""
    return bool(_THE_FORMULA.fullmatch(header_words(header)))


def is_not_the_sample(header: str) -> bool:
    """Whether a column names something other than the sample, even if its cells are formulas."""
    return bool(_NOT_THE_SAMPLE.search(header_words(header)))


def is_bookkeeping(header: str) -> bool:
    """Whether a column is a date, the sum of the elements, or was written by compsieve, and so measures nothing."""
    if header_words(header) in ("total", "sum", "date", "timestamp"):
        return True
    return bool(_OURS.fullmatch(header.lower() if header.isupper() else header))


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
    if not found:
        return None
    _, unit = split_unit(header)
    return None if _NO_LENGTH.search(unit) else found[1]
