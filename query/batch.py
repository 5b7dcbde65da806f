"""The batch of candidates whose best member is best, on average over simulated properties."""

import numpy as np

from ..store.composition import Floats, Ints, Vectors

_PASSES = 3
_NEGLIGIBLE = 1e-4  # a gain summed over all landscapes, in standard deviations


def best_batch(landscapes: Vectors, size: int, floor: Vectors) -> Ints:
    """Columns of landscapes × candidates, those that add most first. Only values above a landscape's floor count.

    The expected best is submodular, so greedy picks reach 1 − 1/e of the optimum, and exchanges close most of the
    rest. Once nothing more can be gained, the batch is filled with the first free columns.
    """
    picks = _greedy(landscapes, size, floor)
    if 1 < size == len(picks):
        exchange(landscapes, picks, floor)
        picks = picks[_greedy(landscapes[:, picks], size, floor)]
    free = np.setdiff1d(np.arange(landscapes.shape[1]), picks)
    return np.append(picks, free[: size - len(picks)])


def exchange(landscapes: Vectors, picks: Ints, floor: Vectors) -> None:
    """Replace each pick in turn by the candidate that best completes the others."""
    held = landscapes[:, picks]
    best = np.maximum(held.max(axis=1), floor)
    gains = _gains(landscapes, best)
    for _ in range(_PASSES):
        before = picks.copy()
        for place, pick in enumerate(before):
            won = np.flatnonzero(held[:, place] == best)
            held[:, place] = -np.inf
            second = np.maximum(held[won].max(axis=1), floor[won])
            gains += _between(landscapes[won], second, best[won])
            best[won] = second
            rival = int(gains.argmax())
            picks[place] = rival if gains[rival] > gains[pick] + _NEGLIGIBLE else pick
            held[:, place] = landscapes[:, picks[place]]
            _take(landscapes, picks[place], best, gains)
        if np.array_equal(picks, before):
            return


def _greedy(landscapes: Vectors, size: int, floor: Vectors) -> Ints:
    best = floor.copy()
    gains = _gains(landscapes, best)
    picks: list[int] = []
    while len(picks) < size and gains.max() > _NEGLIGIBLE:
        picks.append(int(gains.argmax()))
        _take(landscapes, picks[-1], best, gains)
        gains[picks[-1]] = -np.inf
    return np.array(picks, dtype=np.int64)


def _take(landscapes: Vectors, pick: int, best: Vectors, gains: Floats) -> None:
    """Only the landscapes that a pick improves change anyone's gain, so a large batch costs little more."""
    improved = np.flatnonzero(landscapes[:, pick] > best)
    gains -= _between(landscapes[improved], best[improved], landscapes[improved, pick])
    best[improved] = landscapes[improved, pick]


def _gains(landscapes: Vectors, best: Vectors) -> Floats:
    return np.maximum(landscapes, best[:, None]).sum(axis=0, dtype=np.float64) - best.sum(dtype=np.float64)


def _between(rows: Vectors, low: Vectors, high: Vectors) -> Floats:
    """The part of each column's gain that lies between two levels. Overwrites the rows."""
    return np.clip(rows, low[:, None], high[:, None], out=rows).sum(axis=0, dtype=np.float64) - low.sum(
        dtype=np.float64
    )
