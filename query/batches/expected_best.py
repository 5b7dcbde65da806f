"""The batch of candidates whose best member is best, on average over simulated properties."""

import numpy as np

from compsieve.store.model.composition import Floats, Ints, Mask, Vectors

_PASSES = 3
_NEGLIGIBLE = 0.01  # a gain summed over thousands of landscapes, in standard deviations; above float32's rounding


def best_batch(landscapes: Vectors, size: int, floor: Vectors | None = None, twins: Mask | None = None) -> Ints:
    """Columns of landscapes × candidates, those that add most first. Only values above a landscape's floor count.

    The expected best is submodular, so greedy picks reach 1 − 1/e of the optimum, and exchanges close most of the
    rest. Once nothing more can be gained, the batch is filled with the first free columns.

    `twins` marks pairs of columns, each column with itself too. A twin of a pick is taken only when no other
    column adds anything.
    """
    floor = landscapes.min(axis=1) if floor is None else floor
    twins = np.eye(landscapes.shape[1], dtype=np.bool_) if twins is None else twins
    picks = greedy(landscapes, size, floor, twins)
    if 1 < size == len(picks):
        _exchange(landscapes, picks, floor, twins)
        picks = picks[greedy(landscapes[:, picks], size, floor, twins[np.ix_(picks, picks)])]
    free = np.setdiff1d(np.arange(landscapes.shape[1]), picks)
    return np.append(picks, free[: size - len(picks)])


def greedy(landscapes: Vectors, size: int, floor: Vectors, twins: Mask) -> Ints:
    """Up to `size` columns, each the one that adds most to those before it."""
    best = floor.copy()
    gains = _gains(landscapes, best)
    has_twin = np.zeros(len(gains), dtype=np.bool_)
    picks: list[int] = []
    while len(picks) < size and gains.max() > _NEGLIGIBLE:
        gains_apart = np.where(has_twin, 0, gains)
        pick = int(gains_apart.argmax() if gains_apart.max() > _NEGLIGIBLE else gains.argmax())
        picks.append(pick)
        _take(landscapes, pick, best, gains)
        if len(picks) == 1:  # the first pick takes most of every gain, and would leave its rounding behind
            gains = _gains(landscapes, best)
        gains[picks] = -np.inf
        has_twin |= twins[pick]
    return np.array(picks, dtype=np.int64)


def _exchange(landscapes: Vectors, picks: Ints, floor: Vectors, twins: Mask) -> None:
    """Replace each pick in turn by the candidate that best completes the others, and is no twin of theirs."""
    held = landscapes[:, picks]
    best = np.maximum(held.max(axis=1), floor)
    gains = _gains(landscapes, best)
    picked_twins = twins[picks].sum(axis=0)
    for _ in range(_PASSES):
        before = picks.copy()
        for place, pick in enumerate(before):
            won = np.flatnonzero(held[:, place] == best)
            held[:, place] = -np.inf
            second = np.maximum(held[won].max(axis=1), floor[won])
            gains += _between(landscapes[won], second, best[won])
            best[won] = second
            picked_twins -= twins[pick]
            gains_apart = np.where(picked_twins, 0, gains)
            if gains_apart.max() > gains[pick] + _NEGLIGIBLE:
                picks[place] = gains_apart.argmax()
            picked_twins += twins[picks[place]]
            held[:, place] = landscapes[:, picks[place]]
            _take(landscapes, picks[place], best, gains)
        if np.array_equal(picks, before):
            return


def _take(landscapes: Vectors, pick: int, best: Vectors, gains: Floats) -> None:
    """Only the landscapes that a pick improves change anyone's gain, so a large batch costs little more."""
    improved = np.flatnonzero(landscapes[:, pick] > best)
    gains -= _between(landscapes[improved], best[improved], landscapes[improved, pick])
    best[improved] = landscapes[improved, pick]


def _gains(landscapes: Vectors, best: Vectors) -> Floats:
    rows = landscapes - best[:, None]
    return np.maximum(rows, 0, out=rows).sum(axis=0).astype(np.float64)


def _between(rows: Vectors, low: Vectors, high: Vectors) -> Vectors:
    """The part of each column's gain that lies between two levels. Overwrites the rows."""
    rows -= low[:, None]
    return np.maximum(np.minimum(rows, (high - low)[:, None], out=rows), 0, out=rows).sum(axis=0)
