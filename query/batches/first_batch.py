"""Exactly N samples with no measurement: those whose best is best, on average over what the property may be."""

import numpy as np

from compsieve.store.model.composition import Floats, Vectors

from .candidates import Candidates, Space, keys, shuffled
from .expected_best import best_batch
from .picks import Picks, Reason, check_size, filled, places
from .prior import PRIOR, Hypothesis, Prior, locate

SHORTLIST = 2048
_HYPOTHESES, _DRAWS = 48, 64
_YARDSTICK = 128  # compositions on which a landscape's spread is taken


def choose(candidates: Candidates, budget: int, pending_fractions: Floats | None = None, prior: Prior = PRIOR) -> Picks:
    """The `budget` candidates to measure first, beside any compositions that are already being measured."""
    pending = distinct_rows(candidates, pending_fractions)
    distinct, repeats = shuffled(candidates, pending)
    check_size(budget, len(distinct) + len(repeats))
    space = Space.of(candidates, distinct, pending)
    pool = space.shortlist(candidates.fractions, distinct, SHORTLIST)
    compositions = space.compositions(np.vstack([candidates.fractions[pool], pending[:SHORTLIST]]))
    simulated = landscapes(space, compositions, prior)
    floor = simulated[:, len(pool) :].max(axis=1) if len(pending) else None
    batch = best_batch(simulated[:, : len(pool)], budget, floor)
    shares = np.bincount(simulated[:, batch].argmax(axis=1), minlength=len(batch)) / len(simulated)
    where = places(candidates, space, pool[batch])
    reasons = [Reason(place, best_share=float(share)) for place, share in zip(where, shares, strict=True)]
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
