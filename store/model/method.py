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


class Statistic(StrEnum):
    """How the vectors of a composition's elements are pooled, dimension by dimension."""

    MEAN = "mean"
    STD = "std"
    """matminer's `std_dev`, which corrects the variance for the few elements that it is taken over."""
    MIN = "min"
    MAX = "max"
    RANGE = "range"
    AVG_DEV = "avg_dev"
    """The mean distance from the mean."""
    MODE = "mode"
    """The most abundant element's value. Of several such, the least."""
    VARIANCE = "variance"


class PairRule(StrEnum):
    """How two descriptors' similarities to the anchor make their pair's score."""

    MEAN = "mean"
    MIN = "min"
    MAX = "max"


class OnError(StrEnum):
    """What becomes of a row that has no vector."""

    RAISE = "raise"
    NAN = "nan"
    SKIP = "skip"
