"""How often a selected sample stays selected when the compositions and what is assumed about them vary."""

from collections.abc import Iterator

import numpy as np

from compsieve.query.composition_keys import keys
from compsieve.query.fronts.dual import dual_front
from compsieve.query.similarity import cosines
from compsieve.store.model.composition import Floats, Ints

from .candidates import Candidates, Space, shuffled
from .expected_best import best_batch, greedy
from .first_batch import SHORTLIST, shortlist, simulator_of

_TRIALS = 20
_ERROR = 0.01  # standard deviation of each measured atomic fraction
_TWIN = 0.02  # compositions this close in every element cannot be told apart at that error
_COARSEST = 0.1  # up to this step, a grid's next composition stands in for a twin
_ROUNDING = 1e-5
_RIVALS = 64
_FRONT_RIVALS = 8192


def confidence(candidates: Candidates, picks: Ints) -> Floats:
    """For each of `choose`'s picks, the share of trials that pick it or a near twin."""
    distinct, _ = shuffled(candidates)
    space = Space.of(candidates, distinct)
    pool = shortlist(candidates, space, distinct)
    simulator = simulator_of(candidates, space)
    # Trials choose among the candidates that stand a chance: the picks, and those of a larger budget.
    simulated = simulator.landscapes(space.compositions(candidates.fractions[pool]))
    rivals = pool[greedy(simulated, len(picks) + _RIVALS, simulated.min(axis=1))]
    ranked = picks[:SHORTLIST]
    x = space.compositions(candidates.fractions[_once(candidates, np.append(ranked, rivals))])
    others, random = distinct[~np.isin(distinct, ranked)], np.random.default_rng(5)
    selections = []
    for varied in simulator.trials([jittered(x, random) for _ in range(_TRIALS)]):
        batch = best_batch(varied, len(ranked))
        # Past the shortlist a screen takes an even sample, and so does a trial.
        rest = random.choice(others, min(len(picks) - len(ranked), len(others)), replace=False)
        selections.append(np.vstack([x[batch], space.compositions(candidates.fractions[rest])]))
    return share_kept(space.compositions(candidates.fractions[picks]), selections, space.sample)


def front_confidence(candidates: Candidates, picks: Ints) -> Floats:
    """For each sample of the dual front, the share of trials whose front holds it or a near twin."""
    distinct, _ = shuffled(candidates)
    space = Space.of(candidates, distinct)
    pool = _once(candidates, np.append(picks, space.shortlist(candidates.fractions, distinct, _FRONT_RIVALS)))
    x = space.compositions(candidates.fractions[pool])
    scores = np.stack([varied.text(moved)[1] for varied, moved in _trials(space, x)])
    if callable(candidates.vectors):
        # A moved composition has no prompt vector, so its score moves as much as the elements' mix does.
        scores += cosines(candidates.vectors(pool), space.concepts) - space.text(x)[1]
    on_front = dual_front(scores.reshape(-1, 2), np.repeat(np.arange(_TRIALS), len(x))).reshape(_TRIALS, -1) > 0
    return share_kept(space.compositions(candidates.fractions[picks]), [x[kept] for kept in on_front], space.sample)


def jittered(compositions: Floats, random: np.random.Generator) -> Floats:
    """The compositions as another measurement could have found them. An absent element stays absent."""
    amounts = np.abs(compositions + random.normal(0, _ERROR, compositions.shape)) * (compositions > 0)
    return amounts / amounts.sum(axis=1, keepdims=True)


def share_kept(picked: Floats, selections: list[Floats], library: Floats) -> Floats:
    """For each picked composition, the share of the selections from a library that hold it or a near twin."""
    from scipy.spatial import KDTree

    step = np.diff(np.unique(library)).min(initial=1)  # of a grid; in any other library it is next to nothing
    reach = (max(step, _TWIN) if step < _COARSEST + _ROUNDING else _TWIN) + _ROUNDING
    gaps = [KDTree(selected).query(picked, p=np.inf, distance_upper_bound=reach)[0] for selected in selections]
    return np.isfinite(gaps).mean(axis=0)


def _once(candidates: Candidates, positions: Ints) -> Ints:
    return positions[np.unique(keys(candidates.elements, candidates.fractions[positions]), return_index=True)[1]]


def _trials(space: Space, compositions: Floats) -> Iterator[tuple[Space, Floats]]:
    random = np.random.default_rng(4)
    for _ in range(_TRIALS):
        yield space.varied(random), jittered(compositions, random)
