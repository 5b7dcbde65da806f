"""The ways to place a composition in a model's space, and the ways to select."""

from enum import StrEnum

DEFAULT_CONCEPTS = ("conductivity", "dielectric")


class Mode(StrEnum):
    ELEMENTS = "elements"
    """Mix the elements' vectors by their fractions."""
    PROMPT = "prompt"
    """Embed a sentence that states the composition."""


class Method(StrEnum):
    FRONTS = "fronts"
    """The papers' two Pareto fronts."""
    BUDGET = "budget"
    """A set number of samples, chosen with no measurement."""
    SUGGEST = "suggest"
    """The next batch, chosen by the measurements so far."""
