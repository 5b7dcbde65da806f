"""Readings that are more likely slips or failed samples than the property."""

import numpy as np

from compsieve.store.model.composition import Floats, Mask

from .observations import Replicates

_FAR = 3  # times the range of all the other readings
_FEWEST_OTHERS = 5
_MOST_STRAYS = 10
_DWARFING = 4  # times the next largest reading
_DECADES = 100
_SURPRISING = 5  # robust standard deviations from what the other samples predict
_LEAST_GAP = 1.5  # standard deviations of all scores
_NEIGHBOURS = 10
_MAD_TO_DEVIATION = 1.48


def strays(values: Floats, replicates: Replicates) -> Mask:
    """The few readings that lie far outside all the others, on a linear scale and on a logarithmic one.

    A sample whose replicates all lie out there is confirmed, and so has no strays.
    """
    far = _far_above(values) | _far_above(-values)
    confirmed = (replicates.means(far) == 1) & (replicates.counts > 1)
    return far & ~confirmed[replicates.sample_of]


def outstanding(values: Floats) -> int | None:
    """The position of a reading that dwarfs all others, as a slipped decimal point would, or else None.

    It may as well be a discovery, so the model believes it. Where the others span decades, it must lie as many
    above them.
    """
    sizes = np.abs(values)
    if np.count_nonzero(sizes) <= _FEWEST_OTHERS:
        return None
    smallest, next_largest, largest = np.sort(sizes[sizes > 0])[[0, -2, -1]]
    jump, span = largest / next_largest, next_largest / smallest
    return int(sizes.argmax()) if jump > (_DWARFING if span < _DECADES else span) else None


def misfits(gaps: Floats, variances: Floats, coordinates: Floats) -> Mask:
    """The samples whose scores are far from what the others predict: by many deviations, and by much of the spread.

    A slip makes its neighbours look wrong too, so a misfit must be the most surprising sample of its neighbourhood.
    """
    surprises = np.abs(gaps) / np.sqrt(variances)
    typical = _MAD_TO_DEVIATION * np.median(surprises)
    found = (surprises > _SURPRISING * typical) & (np.abs(gaps) > _LEAST_GAP) & (len(gaps) > _NEIGHBOURS)
    squares = np.sum(coordinates**2, axis=1)
    for row in np.flatnonzero(found):
        distances = squares - 2 * coordinates @ coordinates[row]
        neighbours = np.argpartition(distances, _NEIGHBOURS)[:_NEIGHBOURS]
        found[row] = surprises[row] >= surprises[neighbours].max()
    return found


def lone(misfit: Mask, gaps: Floats) -> Mask:
    """The one or two misfits that stand clear of all other samples, once those are predicted without them.

    Real properties have heavy tails, and a discovery is a surprise too. So nothing less is called wild.
    """
    clear = misfit & (np.abs(gaps) > _FAR * np.abs(gaps[~misfit]).max()) & (np.abs(gaps) > _LEAST_GAP)
    return clear & (misfit.sum() <= 2)


def _far_above(values: Floats) -> Mask:
    distinct = np.unique(values)
    most = min(1 + len(distinct) // 12, _MOST_STRAYS, len(distinct) - _FEWEST_OTHERS)
    for count in range(most, 0, -1):
        others, stray = distinct[:-count], distinct[-count]
        sizes = others[others > 0]
        far = stray - others[-1] > _FAR * np.ptp(others)
        if others[0] >= 0:
            far &= np.log(stray / sizes[-1]) > _FAR * np.log(sizes[-1] / sizes[0])
        if far and np.sum(values >= stray) <= 2 * most:
            return values >= stray
    return np.zeros(len(values), dtype=np.bool_)
