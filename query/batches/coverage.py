"""A batch that no reading guides: the compositions of a first batch, spread over the process variables' values."""

from dataclasses import replace

import numpy as np

from compsieve.query.composition_keys import keys
from compsieve.query.surrogate.observations import Samples
from compsieve.store.model.composition import Floats, Ints

from .candidates import Candidates, open_samples, shuffled
from .first_batch import choose
from .picks import Picks, Reason, check_size, filled

_REACH = 0.25  # of a numeric variable's values, by rank: settings this close cover each other
_NEAR = 0.2  # compositions this close should differ in their settings most of all
_REMEMBERED = 512  # earlier picks that a pick keeps its distance from


def covering_batch(candidates: Candidates, size: int, taken: Samples | None = None) -> Picks:
    """The `size` candidates to measure first, beside the samples that are `taken` already.

    Each composition gets the settings that the picks before it cover least. Compositions come again, with other
    settings, only once all have had their turn.
    """
    if not candidates.variables:
        return choose(candidates, size, None if taken is None else taken.fractions)
    distinct, repeats = open_samples(candidates, taken)
    check_size(size, len(distinct) + len(repeats))
    compositions = _compositions(candidates, distinct, size, taken)
    hashes = keys(candidates.elements, candidates.fractions)
    by_composition = distinct[np.argsort(hashes[distinct], kind="stable")]
    wanted = hashes[compositions.positions]
    starts, ends = (np.searchsorted(hashes[by_composition], wanted, side) for side in ("left", "right"))
    left = [by_composition[start:end] for start, end in zip(starts, ends, strict=True)]

    settings = _ranked_settings(candidates)
    positions: list[int] = []
    reasons: list[Reason] = []
    while len(positions) < size and any(map(len, left)):
        for turn, reason in enumerate(compositions.reasons):
            if len(positions) < size and len(left[turn]):
                pick = _least_covered(candidates.fractions, settings, left[turn], positions[-_REMEMBERED:])
                positions.append(pick)
                reasons.append(reason if len(positions) <= len(left) else Reason(reason.place))
                left[turn] = left[turn][left[turn] != pick]
    return filled(Picks(np.array(positions), reasons), distinct, repeats, size)


def _compositions(candidates: Candidates, distinct: Ints, size: int, taken: Samples | None) -> Picks:
    """Up to `size` of the compositions at these positions. Those that are taken are avoided while others are enough."""
    barred = np.ones(len(candidates), dtype=np.bool_)
    barred[distinct] = False
    candidates = replace(candidates, barred=barred)
    if taken is not None and len(shuffled(candidates, taken.fractions)[0]) >= size:
        return choose(candidates, size, taken.fractions)
    return choose(candidates, min(size, len(shuffled(candidates)[0])))


def _ranked_settings(candidates: Candidates) -> Floats:
    """Candidates × variables. Numbers run from 0 to 1 by the rank of their value, and categories are far apart."""
    columns = [] if candidates.categories is None else list(candidates.categories.T.astype(np.float64))
    for values in () if candidates.numbers is None else candidates.numbers.T:
        ranks = np.unique(values, return_inverse=True)[1]
        columns.append(ranks / max(ranks.max(), 1))
    return np.column_stack(columns)


def _least_covered(fractions: Floats, settings: Floats, options: Ints, earlier: list[int]) -> int:
    """Of one composition's rows, the one whose settings the earlier picks share least, singly and together."""
    alike = np.exp(-(((settings[options, None] - settings[earlier]) / _REACH) ** 2))
    distances = np.linalg.norm(fractions[earlier] - fractions[options[0]], axis=1)
    weights = 1 + 0.5 * np.exp(-((distances / _NEAR) ** 2))
    covered = (alike.mean(axis=2) + alike.prod(axis=2)) @ weights
    return int(options[covered.round(9).argmin()])
