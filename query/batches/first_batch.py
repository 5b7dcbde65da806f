"""Exactly N samples with no measurement: those whose best is best, on average over what the property may be."""

from dataclasses import dataclass

import numpy as np

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats, Ints, Vectors

from .candidates import Candidates, Space, keys, shuffled
from .expected_best import best_batch
from .prior import PRIOR, Hypothesis, Prior, locate

SHORTLIST = 2048
UNLIKELY = "under 1%"
_HYPOTHESES, _DRAWS = 48, 64
_YARDSTICK = 128  # compositions on which a landscape's spread is taken


@dataclass(frozen=True, eq=False)
class Picks:
    positions: Ints
    """Among the candidates, most useful first."""
    reasons: list[str]


def choose(candidates: Candidates, budget: int, pending_fractions: Floats | None = None, prior: Prior = PRIOR) -> Picks:
    """The `budget` candidates to measure first, beside any compositions that are already being measured."""
    pending = distinct_rows(candidates, pending_fractions)
    distinct, repeats = shuffled(candidates, pending)
    check_size("budget", budget, len(distinct) + len(repeats))
    space = Space.of(candidates, distinct, pending)
    pool = space.shortlist(candidates.fractions, distinct, SHORTLIST)
    compositions = space.compositions(np.vstack([candidates.fractions[pool], pending[:SHORTLIST]]))
    simulated = landscapes(space, compositions, prior)
    floor = simulated[:, len(pool) :].max(axis=1) if len(pending) else None
    batch = best_batch(simulated[:, : len(pool)], budget, floor)
    shares = np.bincount(simulated[:, batch].argmax(axis=1), minlength=len(batch)) / len(simulated)
    places = describe(candidates, space, pool[batch])
    reasons = [
        f"{place}; the best pick in {percent(share)} of simulations" if share else f"{place}; adds coverage"
        for place, share in zip(places, shares, strict=True)
    ]
    return filled(Picks(pool[batch], reasons), distinct, repeats, budget)


def landscapes(space: Space, compositions: Floats, prior: Prior) -> Vectors:
    """Simulated properties × compositions, each in units of its spread over the library."""
    yardstick = space.sample[:_YARDSTICK]
    x = np.vstack([yardstick, compositions])
    points, random = locate(space, x), np.random.default_rng(2)
    peaks = round(_DRAWS * prior.peaked / (1 - prior.peaked))
    simulated = np.empty((_HYPOTHESES, _DRAWS + peaks, len(compositions)), dtype=np.float32)
    for block, hypothesis in zip(simulated, Hypothesis.drawn(space, prior, _HYPOTHESES), strict=True):
        # A Gaussian process in several dimensions nearly always peaks on the boundary. Materials often do not.
        peaked = 2 * random.dirichlet(np.ones(x.shape[1]), peaks) @ x.T - np.sum(x * x, axis=1)
        drawn = np.vstack([hypothesis.landscapes(points, _DRAWS, random), peaked], dtype=np.float32)
        reference, values = np.split(drawn, [len(yardstick)], axis=1)
        np.subtract(values, reference.mean(axis=1, keepdims=True), out=block)
        block /= np.maximum(reference.std(axis=1, keepdims=True), 1e-6)
    return simulated.reshape(-1, len(compositions))


def distinct_rows(candidates: Candidates, fractions: Floats | None) -> Floats:
    """Other compositions of the candidates' elements, once each and in shuffled order."""
    if fractions is None:
        return candidates.fractions[:0]
    return fractions[np.unique(keys(candidates.elements, fractions), return_index=True)[1]]


def check_size(option: str, size: int, available: int) -> None:
    if not available:
        raise InputError("no candidate is left: every composition is measured, pending, failed or faint")
    if not 1 <= size <= available:
        raise InputError(f"the {option} must be between 1 and the {available:,} candidates that are left, not {size:,}")


def filled(picks: Picks, distinct: Ints, repeats: Ints, size: int) -> Picks:
    """Picks for a size past the shortlist's: an even sample of the other compositions, and last of all repeats."""
    missing = size - len(picks.positions)
    if not missing:
        return picks
    others = distinct[~np.isin(distinct, picks.positions)][:missing]
    again = repeats[: missing - len(others)]
    reasons = ["adds coverage"] * len(others) + ["repeats a pick, as no other composition is left"] * len(again)
    return Picks(np.concatenate([picks.positions, others, again]), picks.reasons + reasons)


def percent(share: float) -> str:
    return UNLIKELY if share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def describe(candidates: Candidates, space: Space, positions: Ints) -> list[str]:
    """Where each of these candidates lies in the library, in a few words."""
    symbols = [candidates.elements[column] for column in space.columns]
    most = space.compositions(candidates.fractions.max(axis=0, keepdims=True))[0]
    centre, spread = space.sample.mean(axis=0), np.maximum(space.sample.std(axis=0), 1e-6)
    places = []
    for x in space.compositions(candidates.fractions[positions]):
        offsets = (x - centre) / spread
        high, low = offsets.argmax(), offsets.argmin()
        words = []
        if offsets[high] > 1:
            words.append(f"most {symbols[high]}" if x[high] == most[high] else f"{symbols[high]} above average")
        if offsets[low] < -1:
            words.append(f"{symbols[low]} below average" if x[low] else f"no {symbols[low]}")
        places.append(f"pure {symbols[x.argmax()]}" if x.max() == 1 else ", ".join(words) or "near the centre")
    return places
