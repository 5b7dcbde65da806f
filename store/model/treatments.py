"""Treatments, such as an anneal: conditions of a reading that change the sample itself."""

import re

_STEP = r"anneal(?:ing|ed)?|calcin(?:ation|ing|ed)|sinter(?:ing|ed)?|(?:heat[ _]?)?treatment|tempering|ag(?:e)?ing"
_SETTING = r"temp(?:erature|\.)?|t|time|duration|atmosphere|gas"
_TREATMENT = re.compile(
    rf"(?!age?ing$)(?:(?:{_SETTING})[ _]?)?(?:{_STEP})(?:[ _]?(?:{_SETTING}))?(?:[ _](?:°?c|k|h|min|s))?", re.IGNORECASE
)


def is_treatment(name: str) -> bool:
    """Whether a name is that of a treatment's setting, as `Anneal`, `T_anneal` and `sintering time` are.

    `Hardness annealed` is a result, and so may a bare `ageing` be.
    """
    return bool(_TREATMENT.fullmatch(name))


def treatments_in(conditions: str) -> frozenset[str]:
    """The treatments among a reading's conditions: `anneal=400 °C` of `T=77 K, anneal=400 °C`."""
    return frozenset(part for part in conditions.split(", ") if is_treatment(part.partition("=")[0]))
