"""The systems with the highest expected best, leaving out near-copies of better ones.

All systems are judged on a few compositions each, and the leaders again on many.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from compsieve.query.refusals import FewSystemsError
from compsieve.store.model.composition import Floats, Ints

from .judges import Judge
from .palette import Palette

_FEWEST_EACH = 8
_MOST_EACH = 2_000
_LEADERS = 20
_BLOCK = 30_000
_REGION = 0.1  # the share of a system's compositions that its region holds
_SAME_AIM = 0.1  # aims that differ in at most this share of their atoms are one material
_FREE_PLACES_FOR_COPIES = 4


@dataclass(frozen=True)
class RankedSystem:
    elements: tuple[str, ...]
    expected_best: float
    aim: dict[str, float]
    """The atomic fractions of the most promising composition."""
    region: dict[str, tuple[float, float]]
    """Each element's lowest and highest fraction in the most promising tenth of the system."""
    is_near_copy: bool
    """Whether it resembles an earlier one, and is listed only because no other system is left."""


@dataclass(frozen=True, eq=False)
class _Judged:
    """A sample of one system's compositions, with their merits."""

    fractions: Floats
    merits: Floats

    @property
    def aim(self) -> Floats:
        """The most promising composition."""
        return self.fractions[self.merits.argmax()]


def rank_systems(
    palette: Palette, judge: Judge, batch: int, made: Collection[frozenset[str]] = ()
) -> list[RankedSystem]:
    """The `batch` systems most worth making, best first. Those that are already `made` are left out."""
    systems = np.array([one for one in range(len(palette.systems)) if frozenset(palette.names(one)) not in made], int)
    if not 1 <= batch <= len(systems):
        raise FewSystemsError(batch, len(systems))
    leaders = _leaders(palette, judge, systems, batch)

    samples = list(_judged(palette, judge, leaders, judge.budget // 2))
    bests = [judge.best(palette.elements, sample.fractions, sample.merits) for sample in samples]
    aims = np.array([sample.aim for sample in samples])
    distinct, copies = _distinct_first(palette, leaders, np.array([best.merit for best in bests]), aims, batch)
    return [
        _described(palette, leaders[place], samples[place], bests[place].value, place in copies)
        for place in (distinct + copies)[:batch]
    ]


def _leaders(palette: Palette, judge: Judge, systems: Ints, batch: int) -> Ints:
    """The best systems at a first look, and the best that differ from each other."""
    count = _LEADERS + 2 * batch
    if len(systems) <= 2 * count:
        return systems
    merits = np.empty(len(systems))
    aims = np.empty((len(systems), len(palette.elements)))
    for place, sample in enumerate(_judged(palette, judge, systems, judge.budget)):
        merits[place] = sample.merits.max()
        aims[place] = sample.aim
    distinct, _ = _distinct_first(palette, systems, merits, aims, count)
    return systems[np.union1d(distinct, np.argsort(-merits, kind="stable")[:count])]


def _judged(palette: Palette, judge: Judge, systems: Ints, budget: int) -> Iterator[_Judged]:
    """Each system's share of `budget` compositions, with their merits."""
    each = int(np.clip(budget // len(systems), _FEWEST_EACH, _MOST_EACH))
    for block in np.array_split(systems, math.ceil(len(systems) * each / _BLOCK)):
        compositions = [palette.compositions(system, each) for system in block]
        merits = judge.merits(palette.elements, np.vstack(compositions))
        ends = np.cumsum([len(one) for one in compositions])
        yield from map(_Judged, compositions, np.split(merits, ends[:-1]))


def _distinct_first(
    palette: Palette, systems: Ints, merits: Floats, aims: Floats, count: int
) -> tuple[list[int], list[int]]:
    """Places among the systems, best first: up to `count` of which none copies another, and the copies passed over.

    A near-copy aims at almost the same composition or, among systems of four or more free elements, swaps only one.
    """
    members = palette.systems[systems]
    free_places = members.shape[1] - np.count_nonzero(palette.lattice.low)
    is_copy = np.zeros(len(systems), dtype=np.bool_)
    distinct: list[int] = []
    copies: list[int] = []
    for place in np.argsort(-merits, kind="stable").tolist():
        if len(distinct) == count:
            break
        if is_copy[place]:
            copies.append(place)
            continue
        distinct.append(place)
        is_copy |= np.abs(aims - aims[place]).sum(axis=1) / 2 < _SAME_AIM + 1e-9
        if free_places >= _FREE_PLACES_FOR_COPIES:
            is_copy |= np.isin(members, members[place], invert=True).sum(axis=1) == 1
    return distinct, copies


def _described(
    palette: Palette, system: int, sample: _Judged, expected_best: float, is_near_copy: bool
) -> RankedSystem:
    names = palette.names(system)
    best_first = sample.fractions[np.argsort(-sample.merits, kind="stable")][:, palette.systems[system]]
    region = best_first[: max(1, round(_REGION * len(best_first)))]
    ranges = zip(region.min(axis=0).tolist(), region.max(axis=0).tolist(), strict=True)
    return RankedSystem(
        elements=names,
        expected_best=expected_best,
        aim=dict(zip(names, best_first[0].tolist(), strict=True)),
        region=dict(zip(names, ranges, strict=True)),
        is_near_copy=is_near_copy,
    )
