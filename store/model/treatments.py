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


def setting_named(name: str, unit: str) -> tuple[str, str] | None:
    """The treatment and the setting that a header means, alike for `anneal_C` and `Annealing temperature (°C)`."""
    step = re.search(_STEP, name, re.IGNORECASE)
    if step is None or not is_treatment(name):
        return None
    words = set(re.findall("[a-z]+", f"{name.replace(step[0], ' ')} {unit}".lower()))
    if words & {"time", "duration", "h", "min", "s"}:
        setting = "time"
    elif words & {"atmosphere", "gas"}:
        setting = "atmosphere"
    else:
        setting = "temperature"
    return step[0].lower()[:4], setting  # `anneal`, `annealed` and `annealing` are one


def treatments_in(conditions: str) -> frozenset[str]:
    """The treatments among a reading's conditions: `anneal=400 °C` of `T=77 K, anneal=400 °C`."""
    return frozenset(part for part in conditions.split(", ") if is_treatment(part.partition("=")[0]))
