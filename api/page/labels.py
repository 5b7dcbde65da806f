"""Options as the page names them. Its fields and its messages take their words from here, so they agree."""

from typing import Any

LABELS = {
    "balance": "Balance element",
    "batch": "How many can you measure",
    "bounds": "Limits",
    "budget": "How many can you measure",
    "decimal": "Decimal mark",
    "elements": "Element columns",
    "encoding": "Text encoding",
    "exclude": "Leave out",
    "for_metric": "What is the material for",
    "format": "Download as",
    "formula_column": "Formula column",
    "goal": "Goal",
    "join": "Match samples by",
    "learn_from": "Learn from",
    "max_elements": "Most elements in a sample",
    "metric": "Measurement",
    "no_learn_from": "Learn from: none",
    "no_phrase": "What is the material for: empty",
    "pending": "Still being measured",
    "prices": "Prices of the elements",
    "remeasured": "Where a sample has a value",
    "require": "Must contain",
    "tolerance": "Furthest distance",
    "weight_percent": "Amounts are by weight",
    "within": "Keep a measurement within",
    "without": "Must not contain",
}

CHOICES = {
    "decimal": {".": "a point, as in 1.5", ",": "a comma, as in 1,5"},
    "format": {"csv": "CSV"},
    "goal": {"max": "highest", "min": "lowest", "max-abs": "furthest from zero", "min-abs": "nearest to zero"},
    "without": {"none": "empty"},
    "remeasured": {"replace": "correct it", "repeat": "add a repeat", "withdraw": "take it back"},
}
"""The words for the values that need some."""


def label(name: str) -> str:
    return LABELS.get(name, name.replace("_", " ").capitalize())


def as_label(name: str, value: Any) -> str:
    """An option as a field of the page, such as `“Balance element: Fe”`."""
    if value is None or value is True:
        return f"“{label(name)}”"
    values = value if isinstance(value, list | tuple) else [value]
    words = [CHOICES.get(name, {}).get(str(one), str(one)) for one in values]
    return f"“{label(name)}: {', '.join(words)}”"
