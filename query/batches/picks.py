"""A ranked batch, and why each sample is in it. api/results/reasons.py puts the reasons into words."""

from dataclasses import dataclass

import numpy as np

from compsieve.query.refusals import BatchSizeError
from compsieve.store.model.composition import Floats, Ints

from .candidates import Candidates, Space


@dataclass(frozen=True)
class Place:
    """Where a composition lies in its library. With nothing set, near the centre."""

    rich_in: str | None = None
    """The element that is furthest above the library's average, if by more than one standard deviation."""
    poor_in: str | None = None
    """Likewise below."""
    is_richest: bool = False
    """Whether no candidate has more of `rich_in`."""
    is_pure: bool = False
    lacks_it: bool = False
    """Whether it has none of `poor_in`."""


@dataclass(frozen=True)
class Reason:
    place: Place | None = None
    """None for a pick that only fills up the batch."""
    best_share: float | None = None
    """In a first batch, the share of simulations in which it is the best pick."""
    chance: float | None = None
    """In a later batch, that it beats the best usable sample or, with several objectives, joins the front."""
    is_hedge: bool = False
    """In a first batch, whether the literature scores it below most of the library."""
    is_repeat: bool = False
    """Whether an earlier pick has the same composition."""


@dataclass(frozen=True, eq=False)
class Picks:
    positions: Ints
    """Among the candidates, most useful first."""
    reasons: list[Reason]
    confidence: Floats | None = None
    predicted: Floats | None = None
    """In the metric's unit."""
    uncertainty: Floats | None = None
    """One standard deviation of the coming measurement."""
    success: Floats | None = None
    """Once some samples have failed, the chance that each gives a reading."""


def check_size(size: int, available: int) -> None:
    if not 1 <= size <= available:
        raise BatchSizeError(size, available)


def filled(picks: Picks, distinct: Ints, repeats: Ints, size: int) -> Picks:
    """The picks, filled up to a size past the shortlist's: with an even sample of the others, and last with repeats."""
    missing = size - len(picks.positions)
    if not missing:
        return picks
    others = distinct[~np.isin(distinct, picks.positions)][:missing]
    again = repeats[: missing - len(others)]
    reasons = [Reason()] * len(others) + [Reason(is_repeat=True)] * len(again)
    return Picks(np.concatenate([picks.positions, others, again]), picks.reasons + reasons)


def places(candidates: Candidates, space: Space, positions: Ints) -> list[Place]:
    """Where each of these candidates lies in the library."""
    most = space.compositions(candidates.fractions.max(axis=0, keepdims=True))[0]
    centre = space.sample.mean(axis=0)
    spread = np.maximum(space.sample.std(axis=0), 1e-6)

    def place(composition: Floats) -> Place:
        if composition.max() == 1:
            return Place(rich_in=space.elements[composition.argmax()], is_pure=True)
        offsets = (composition - centre) / spread
        high, low = offsets.argmax(), offsets.argmin()
        return Place(
            rich_in=space.elements[high] if offsets[high] > 1 else None,
            poor_in=space.elements[low] if offsets[low] < -1 else None,
            is_richest=bool(composition[high] == most[high]),
            lacks_it=not composition[low],
        )

    return [place(composition) for composition in space.compositions(candidates.fractions[positions])]
