"""The exact dual front of a grid that is too large to list.

A local search first finds most of each front. Branch and bound then proves whole boxes of compositions beaten, and the
few compositions that remain are scored by `mixed_cosines` and judged by `dual_front` like any library's.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from compsieve.query.refusals import LargeFrontError
from compsieve.query.similarity import mixed_cosines
from compsieve.store.model.composition import Floats, Ints, Vectors
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import UNCONSTRAINED, Grid
from compsieve.store.model.lattice import Lattice
from compsieve.store.progress import progress

from .boxes import Boxes, narrow
from .dual import dual_front
from .few_elements import has_few_elements, unbeaten_blocks
from .local_search import climb
from .mixing import Mixing
from .staircase import Staircase, unbeaten

MAX_COMPOSITIONS = 10**15
MAX_FRONT = 500_000
"""Compositions on one front, or within rounding of it."""

MapPieces = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""Like `map`, but free to work elsewhere and to yield in any order. Functions and pieces can be pickled."""

LISTED_CELLS = 2_000_000  # compositions × elements up to which scoring all of them is quicker than searching
_BATCH_CELLS = 32_768  # boxes × elements at a time, so that the working arrays stay in the processor's cache
_FAN_OUT_CELLS = 400_000  # open boxes × elements at which a search is long enough to be dealt into pieces
_PIECES = 64  # for each front

_Result = TypeVar("_Result")


def grid_front_rows(
    grid: Grid,
    element_vectors: Vectors,
    concepts: Vectors,
    constraints: Constraints = UNCONSTRAINED,
    map_pieces: MapPieces = map,
) -> Ints:
    """The ascending rows that `dual_front` would select from all the allowed rows of the grid."""
    grid.check_size(MAX_COMPOSITIONS, "a screen", constraints)
    mixing = Mixing.of(element_vectors, concepts, grid.divisions)
    rows = np.unique(grid.rows_of(contenders(grid.lattice(constraints), mixing, map_pieces)))
    scores = mixed_cosines(grid.elements, grid.fractions_at(rows), element_vectors, concepts)
    return rows[dual_front(scores) > 0]


def contenders(lattice: Lattice, mixing: Mixing, map_pieces: MapPieces = map) -> Ints:
    """All of both fronts and hardly anything else, in whole steps: compositions × elements. Some may come twice."""
    steps = _listed(lattice)
    if steps is None and has_few_elements(lattice):
        return _score_all(lattice, mixing)
    if steps is None:
        return _search(lattice, mixing, map_pieces)
    scores, slack = mixing.scores(steps)
    kept = np.concatenate([unbeaten(scores, slack), unbeaten(-scores, slack)])
    return steps.take(kept, axis=1).T.astype(np.int64)


def run_pieces(work: Callable[[Any], _Result], pieces: Sequence[Any], map_pieces: MapPieces) -> Iterator[_Result]:
    """Each piece's result, with progress and time left once the job proves long."""
    with progress(len(pieces), "screening", "pieces") as bar:
        for result in map_pieces(work, pieces):
            bar.update()
            yield result


@lru_cache(maxsize=6)  # the systems of a palette share a few lattices
def _listed(lattice: Lattice) -> Floats | None:
    """Every composition, as elements × compositions. None if they are too many."""
    if lattice.count() * len(lattice.low) > LISTED_CELLS:
        return None
    return lattice.steps().T.astype(np.float64)


class _Shortlist:
    """The compositions that may be on one front. What is found also raises the staircase."""

    def __init__(self, mixing: Mixing, stairs: Staircase) -> None:
        self.mixing = mixing
        self.stairs = stairs
        self._steps = np.empty((len(mixing.gram), 0), dtype=np.int16)
        self._upper_bounds = np.empty((2, 0))
        self._new: list[Floats] = []

    def add(self, steps: Floats) -> None:
        self._new.append(steps)
        if sum(new.size for new in self._new) > _BATCH_CELLS + len(steps) * len(self.stairs):  # pruning costs a sort
            self.pruned()

    def pruned(self) -> Floats:
        """Score the new compositions, drop all that are beaten by now, and return the rest."""
        new = np.hstack([np.empty((len(self._steps), 0)), *self._new])
        self._new = []
        scores, slack = self.mixing.scores(new)
        self.stairs = self.stairs.raised_by(scores - slack)
        upper_bounds = np.hstack([self._upper_bounds, scores + slack])
        kept = ~self.stairs.beats(upper_bounds)
        self._steps = np.hstack([self._steps, new.astype(np.int16)])[:, kept]
        self._upper_bounds = upper_bounds[:, kept]
        if kept.sum() > MAX_FRONT:
            raise LargeFrontError(MAX_FRONT)
        return self._steps.astype(np.float64)


@dataclass(frozen=True, eq=False)
class _Piece:
    """Boxes to search for one front, and all that the search needs."""

    front: int
    lattice: Lattice
    mixing: Mixing
    stairs: Staircase
    boxes: Boxes


def _score_all(lattice: Lattice, mixing: Mixing) -> Ints:
    """Block by block, keeping only what may be on a front."""
    nothing_beaten = Staircase.under(np.empty((2, 0)))
    shortlists = [_Shortlist(signed, nothing_beaten) for signed in (mixing, mixing.opposite())]
    for found in unbeaten_blocks(lattice, mixing):
        for shortlist, steps in zip(shortlists, found, strict=True):
            shortlist.add(steps)
    return _compositions(shortlists)


def _compositions(shortlists: list[_Shortlist]) -> Ints:
    return np.vstack([shortlist.pruned().T.astype(np.int64) for shortlist in shortlists])


def _search(lattice: Lattice, mixing: Mixing, map_pieces: MapPieces) -> Ints:
    """Branch and bound, breadth first, which finishes most grids. The boxes still open then are split into pieces."""
    shortlists = [_Shortlist(signed, climb(lattice, signed)) for signed in (mixing, mixing.opposite())]
    pieces = []
    for front, shortlist in enumerate(shortlists):
        boxes = Boxes(*np.array([lattice.low, lattice.high], dtype=np.float64)[:, :, None])
        while 0 < boxes.low.size < _FAN_OUT_CELLS:
            found, boxes = narrow(boxes, lattice, shortlist.mixing, shortlist.stairs)
            shortlist.add(found)
        for first in range(min(_PIECES, len(boxes))):
            interleaved = boxes.take(np.arange(first, len(boxes), _PIECES))  # so that the pieces are equally hard
            pieces.append(_Piece(front, lattice, shortlist.mixing, shortlist.stairs, interleaved))
    if pieces:
        for front, found in run_pieces(_search_piece, pieces, map_pieces):
            shortlists[front].add(found)
    return _compositions(shortlists)


def _search_piece(piece: _Piece) -> tuple[int, Floats]:
    """Depth first, so that memory does not grow with the grid."""
    shortlist = _Shortlist(piece.mixing, piece.stairs)
    stack = [piece.boxes]
    while stack:
        found, boxes = narrow(stack.pop(), piece.lattice, piece.mixing, shortlist.stairs)
        shortlist.add(found)
        if len(boxes):
            batches = np.array_split(np.arange(len(boxes)), 1 + boxes.low.size // _BATCH_CELLS)
            stack += map(boxes.take, batches)
    return piece.front, shortlist.pruned()
