"""How often a pick of a first batch stays picked when the compositions and what is assumed about them vary."""

import numpy as np

from compsieve.query.composition_keys import keys
from compsieve.store.model.composition import Floats, Ints

from .candidates import Candidates, Space, shuffled
from .expected_best import best_batch, greedy
from .first_batch import SHORTLIST, shortlist, simulator_of
from .twins import twins_among

TRIALS = 20
_ERROR = 0.01  # standard deviation of each measured atomic fraction
_SAME = 0.02  # compositions this close in every element cannot be told apart at that error
_COARSEST = 0.1  # up to this step, a grid's next composition counts as the same
_ROUNDING = 1e-5
_RIVALS = 64


def confidence(candidates: Candidates, picks: Ints) -> Floats:
    """For each of `choose`'s picks, the share of trials that pick it or one like it."""
    distinct, _ = shuffled(candidates)
    space = Space.of(candidates, distinct)
    pool = shortlist(candidates, space, distinct)
    simulator = simulator_of(candidates, space)
    # Trials choose among the candidates that stand a chance: the picks, and those of a larger budget.
    compositions = space.compositions(candidates.fractions[pool])
    simulated = simulator.landscapes(compositions)
    twins = twins_among(compositions, space.sample)
    rivals = pool[greedy(simulated, len(picks) + _RIVALS, simulated.min(axis=1), twins)]
    ranked = picks[:SHORTLIST]
    contest = space.compositions(candidates.fractions[once_each(candidates, np.append(ranked, rivals))])
    contest_twins = twins_among(contest, space.sample)
    others = distinct[~np.isin(distinct, ranked)]
    random = np.random.default_rng(5)
    selections = []
    for varied in simulator.trials([jittered(contest, random) for _ in range(TRIALS)]):
        batch = best_batch(varied, len(ranked), twins=contest_twins)
        # Past the shortlist a screen takes an even sample, and so does a trial.
        rest = random.choice(others, min(len(picks) - len(ranked), len(others)), replace=False)
        selections.append(np.vstack([contest[batch], space.compositions(candidates.fractions[rest])]))
    return share_kept(space.compositions(candidates.fractions[picks]), selections, space.sample)


def jittered(compositions: Floats, random: np.random.Generator) -> Floats:
    """The compositions as another measurement could have found them. An absent element stays absent."""
    amounts = np.abs(compositions + random.normal(0, _ERROR, compositions.shape)) * (compositions > 0)
    return amounts / amounts.sum(axis=1, keepdims=True)


def share_kept(picked: Floats, selections: list[Floats], library: Floats) -> Floats:
    """For each picked composition, the share of the selections from a library that hold it or one like it."""
    from scipy.spatial import KDTree

    step = np.diff(np.unique(library)).min(initial=1)  # of a grid; in any other library it is next to nothing
    reach = (max(step, _SAME) if step < _COARSEST + _ROUNDING else _SAME) + _ROUNDING
    gaps = [KDTree(selected).query(picked, p=np.inf, distance_upper_bound=reach)[0] for selected in selections]
    return np.isfinite(gaps).mean(axis=0)


def once_each(candidates: Candidates, positions: Ints) -> Ints:
    """One of these positions for each distinct composition, in shuffled order."""
    return positions[np.unique(keys(candidates.elements, candidates.fractions[positions]), return_index=True)[1]]
