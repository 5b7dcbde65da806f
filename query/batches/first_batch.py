"""Exactly N samples with no measurement: those whose best is best, on average over what the property may be."""

import numpy as np

from compsieve.query.composition_keys import keys
from compsieve.store.model.composition import Floats, Ints

from .candidates import Candidates, Space, shuffled
from .expected_best import best_batch
from .landscapes import PRIOR, Prior, Simulator
from .leaning import Leaning
from .picks import Picks, Reason, check_size, filled, places

SHORTLIST = 2048
_BEST_SCORED = 256  # candidates that join a large library's shortlist for their literature score


def choose(candidates: Candidates, budget: int, pending_fractions: Floats | None = None, prior: Prior = PRIOR) -> Picks:
    """The `budget` candidates to measure first, beside any compositions that are already being measured."""
    pending = distinct_rows(candidates, pending_fractions)
    distinct, repeats = shuffled(candidates, pending)
    check_size(budget, len(distinct) + len(repeats))
    space = Space.of(candidates, distinct, pending)
    pool = shortlist(candidates, space, distinct)
    compositions = space.compositions(np.vstack([candidates.fractions[pool], pending[:SHORTLIST]]))
    simulated = simulator_of(candidates, space, prior).landscapes(compositions)
    floor = simulated[:, len(pool) :].max(axis=1) if len(pending) else None
    batch = best_batch(simulated[:, : len(pool)], budget, floor)
    shares = np.bincount(simulated[:, batch].argmax(axis=1), minlength=len(batch)) / len(simulated)
    where = places(candidates, space, pool[batch])
    reasons = [Reason(place, best_share=float(share)) for place, share in zip(where, shares, strict=True)]
    return filled(Picks(pool[batch], reasons), distinct, repeats, budget)


def simulator_of(candidates: Candidates, space: Space, prior: Prior = PRIOR) -> Simulator:
    """The library's simulated properties, which lean on its literature if the corpus knows the phrase at all."""
    literature = candidates.literature
    if literature is None or not literature.confidence:
        return Simulator.of(space.sample, None, prior)
    elements = tuple(candidates.elements[column] for column in space.columns)
    return Simulator.of(space.sample, Leaning.of(literature, elements, space.sample), prior)


def shortlist(candidates: Candidates, space: Space, distinct: Ints) -> Ints:
    """Of these shuffled positions, an even sample, the extremes, and those that the literature scores highest."""
    pool = space.shortlist(candidates.fractions, distinct, SHORTLIST)
    if candidates.literature is None or not candidates.literature.confidence or len(pool) == len(distinct):
        return pool
    scores = candidates.literature.scores(candidates.elements, candidates.fractions[distinct])
    best_scored = distinct[np.argsort(-scores, kind="stable")[:_BEST_SCORED]]
    return np.append(pool, best_scored[~np.isin(best_scored, pool)])


def distinct_rows(candidates: Candidates, fractions: Floats | None) -> Floats:
    """Other compositions of the candidates' elements, once each and in shuffled order."""
    if fractions is None:
        return candidates.fractions[:0]
    return fractions[np.unique(keys(candidates.elements, fractions), return_index=True)[1]]
