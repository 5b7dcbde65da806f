"""Why a computation cannot be done, as figures. api/results/refusals.py puts each into words."""

from dataclasses import dataclass


class RefusalError(Exception):
    """Base of the errors that a user's request can cause here."""


class UndefinedScoreError(RefusalError):
    """A vector is zero, or a similarity is not finite."""


@dataclass(eq=False)
class BatchSizeError(RefusalError):
    asked: int
    available: int


@dataclass(eq=False)
class LargeFrontError(RefusalError):
    limit: int


@dataclass(eq=False)
class SystemSizeError(RefusalError):
    palette: str
    elements: int
    size: int


@dataclass(eq=False)
class ManySystemsError(RefusalError):
    elements: int
    size: int
    systems: int
    limit: int


@dataclass(eq=False)
class LargeSystemFrontsError(RefusalError):
    limit: int


@dataclass(eq=False)
class FewSystemsError(RefusalError):
    asked: int
    available: int


@dataclass(eq=False)
class FineStepError(RefusalError):
    compositions: int
    limit: int
