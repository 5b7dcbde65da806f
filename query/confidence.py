"""How often a selected sample stays selected when compositions, the model and the descriptors vary."""

from collections.abc import Iterator

import numpy as np

from ..store.composition import Floats, Ints
from .batch import best_batch
from .budget import SHORTLIST, landscapes
from .candidates import Candidates, Space, keys, shuffled
from .fronts import dual_front
from .prior import PRIOR
from .similarity import cosines

TRIALS = 20
ERROR = 0.01  # standard deviation of each measured atomic fraction
TWIN = 0.02  # compositions this close in every element cannot be told apart at that error
_RIVALS = 128
_FRONT_RIVALS = 8192


def confidence(candidates: Candidates, picks: Ints) -> Floats:
    """For each of `choose`'s picks, the share of trials that pick it or a near twin."""
    distinct, _ = shuffled(candidates)
    space = Space.of(candidates, distinct)
    pool = space.shortlist(candidates.fractions, distinct, SHORTLIST)
    # Trials are among the candidates that stand a chance: the picks of a larger budget.
    simulated = landscapes(space, space.compositions(candidates.fractions[pool]), PRIOR)
    rivals = pool[best_batch(simulated, len(picks) + _RIVALS, simulated.min(axis=1) - 1)]
    x = _compositions(candidates, space, np.append(picks, rivals))
    selections = []
    for varied, moved in _trials(space, x):
        simulated = landscapes(varied, moved, PRIOR)
        selections.append(x[best_batch(simulated, len(picks), simulated.min(axis=1) - 1)])
    return _share_kept(space.compositions(candidates.fractions[picks]), selections)


def front_confidence(candidates: Candidates, picks: Ints) -> Floats:
    """For each sample of the dual front, the share of trials whose front holds it or a near twin."""
    distinct, _ = shuffled(candidates)
    space = Space.of(candidates, distinct)
    pool = np.append(picks, space.shortlist(candidates.fractions, distinct, _FRONT_RIVALS))
    pool = pool[np.unique(keys(candidates.elements, candidates.fractions[pool]), return_index=True)[1]]
    x = space.compositions(candidates.fractions[pool])
    # A moved composition has no prompt vector, so its score moves as the fitted element vectors' mix does.
    offsets = (
        0.0
        if candidates.prompt_vectors is None
        else cosines(candidates.prompt_vectors[pool], space.concepts) - space.text(x)[1]
    )
    scores = np.vstack([varied.text(moved)[1] + offsets for varied, moved in _trials(space, x)])
    on_front = dual_front(scores, np.repeat(np.arange(TRIALS), len(x))).reshape(TRIALS, -1) > 0
    return _share_kept(space.compositions(candidates.fractions[picks]), [x[selected] for selected in on_front])


def _compositions(candidates: Candidates, space: Space, pool: Ints) -> Floats:
    pool = pool[np.unique(keys(candidates.elements, candidates.fractions[pool]), return_index=True)[1]]
    return space.compositions(candidates.fractions[pool])


def _trials(space: Space, compositions: Floats) -> Iterator[tuple[Space, Floats]]:
    random = np.random.default_rng(4)
    for _ in range(TRIALS):
        yield space.varied(random), moved(compositions, random)


def moved(compositions: Floats, random: np.random.Generator) -> Floats:
    """The compositions as another measurement could have found them. An absent element stays absent."""
    amounts = np.abs(compositions + random.normal(0, ERROR, compositions.shape)) * (compositions > 0)
    return amounts / amounts.sum(axis=1, keepdims=True)


def _share_kept(picked: Floats, selections: list[Floats]) -> Floats:
    from scipy.spatial import KDTree

    gaps = [KDTree(selected).query(picked, p=np.inf)[0] for selected in selections]
    return np.mean(np.array(gaps) <= TWIN + 1e-9, axis=0)
