"""Exactly N samples with no measurement: those whose best is best, on average over what the property may be."""

from dataclasses import replace

import numpy as np

from compsieve.query.composition_keys import keys
from compsieve.query.literature.score import LiteratureScore
from compsieve.store.model.composition import Floats, Ints, Vectors

from .candidates import Candidates, Space, shuffled
from .crowding import Crowding
from .expected_best import best_batch
from .landscapes import PRIOR, Prior, Simulator
from .leaning import Leaning
from .picks import Picks, Reason, check_size, filled, places
from .twins import twins_among

SHORTLIST = 2048
_JUDGED = 256  # compositions on which the median literature score is taken
_BEST_SCORED = 256  # candidates that join a large library's shortlist for their literature score


def choose(candidates: Candidates, budget: int, pending_fractions: Floats | None = None, prior: Prior = PRIOR) -> Picks:
    """The `budget` candidates to measure first, beside any compositions that are already being measured."""
    pending = _distinct_rows(candidates, pending_fractions)
    distinct, repeats = shuffled(candidates, pending)
    check_size(budget, len(distinct) + len(repeats))
    space = Space.of(candidates, distinct, pending)
    pool = shortlist(candidates, space, distinct)
    compositions = space.compositions(np.vstack([candidates.fractions[pool], pending[:SHORTLIST]]))
    simulator = simulator_of(candidates, space, prior)
    picks = best_of(candidates, space, pool, compositions, simulator.landscapes(compositions), budget)
    if simulator.leaning:
        picks = _with_hedges_marked(picks, candidates, space, simulator.leaning.trends.literature)
    return filled(picks, distinct, repeats, budget)


def best_of(
    candidates: Candidates, space: Space, pool: Ints, compositions: Floats, simulated: Vectors, size: int
) -> Picks:
    """The batch of these positions whose best is best over the simulated properties × compositions.

    The compositions are the pool's, followed by those of any samples that are taken already.
    """
    of_pool, of_taken = np.split(simulated, [len(pool)], axis=1)
    twins, twins_of_taken = np.split(twins_among(compositions, space.sample)[: len(pool)], [len(pool)], axis=1)
    floor = None
    if of_taken.size:
        floor = of_taken.max(axis=1)
        of_pool[:, twins_of_taken.any(axis=1)] = floor[:, None]  # such a twin adds nothing
    batch = best_batch(of_pool, size, floor, twins)
    shares = np.bincount(of_pool[:, batch].argmax(axis=1), minlength=len(batch)) / len(simulated)
    where = places(candidates, space, pool[batch])
    reasons = [Reason(place, best_share=float(share)) for place, share in zip(where, shares, strict=True)]
    return Picks(pool[batch], reasons)


def _with_hedges_marked(picks: Picks, candidates: Candidates, space: Space, literature: LiteratureScore) -> Picks:
    """A hedge is a pick that the literature scores below the library's median."""
    median = np.median(literature.scores(space.elements, space.sample[:_JUDGED]))
    scores = literature.scores(space.elements, space.compositions(candidates.fractions[picks.positions]))
    pairs = zip(picks.reasons, scores, strict=True)
    return replace(picks, reasons=[replace(reason, is_hedge=bool(score < median)) for reason, score in pairs])


def simulator_of(candidates: Candidates, space: Space, prior: Prior = PRIOR) -> Simulator:
    """The library's simulated properties, which lean on its literature if the corpus knows the phrase at all."""
    literature = candidates.literature
    crowding = Crowding.of(space.sample).for_purpose(literature, space.elements)
    if literature is None or not literature.confidence:
        return Simulator(space.sample, crowding, None, prior)
    return Simulator(space.sample, crowding, Leaning.of(literature, space.elements, space.sample), prior)


def shortlist(candidates: Candidates, space: Space, distinct: Ints) -> Ints:
    """Of these shuffled positions, an even sample, the extremes, and those that the literature scores highest."""
    pool = space.shortlist(candidates.fractions, distinct, SHORTLIST)
    if candidates.literature is None or not candidates.literature.confidence or len(pool) == len(distinct):
        return pool
    scores = candidates.literature.scores(candidates.elements, candidates.fractions[distinct])
    best_scored = distinct[np.argsort(-scores, kind="stable")[:_BEST_SCORED]]
    return np.append(pool, best_scored[~np.isin(best_scored, pool)])


def _distinct_rows(candidates: Candidates, fractions: Floats | None) -> Floats:
    """Other compositions of the candidates' elements, once each and in shuffled order."""
    if fractions is None:
        return candidates.fractions[:0]
    return fractions[np.unique(keys(candidates.elements, fractions), return_index=True)[1]]
