"""The papers' selection, from a library, from a large grid, or from every system of a palette."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.query.scoring import Scoring
from compsieve.store.model.composition import Floats, Ints
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library

from .dual import dual_front


@dataclass(frozen=True)
class SystemFronts:
    samples: Library
    """The compositions that lie on a front of some system. Those on the fronts over all systems are among them."""
    candidates: int
    fronts: pa.Table
    """`system`, `row` and `front`."""


def front_picks(samples: Library, scores: Floats, concepts: tuple[str, ...]) -> pa.Table:
    """The `row` and the `front` of each sample that lies on either Pareto front of its two scores."""
    codes = dual_front(scores)
    selected = np.flatnonzero(codes)
    return pa.table({"row": samples.rows[selected], "front": _front_names(codes[selected], concepts)})


def on_fronts(samples: Library, scoring: Scoring) -> Library:
    """Those of the samples that lie on either front."""
    return samples.take(dual_front(scoring.similarities(samples)) > 0)


def on_grid_fronts(grid: Grid, scoring: Scoring, constraints: Constraints) -> Library:
    """The compositions on either front of a grid, found by mixing element vectors and without listing the grid."""
    from .grids import grid_front_rows

    element_vectors = scoring.model.element_vectors(grid.elements)
    rows = grid_front_rows(grid, element_vectors, scoring.concept_vectors(), constraints, _map_pieces(scoring))
    return grid.library(rows)


def system_fronts(grid: Grid, scoring: Scoring, constraints: Constraints, size: int) -> SystemFronts:
    """The fronts of every system of `size` of the grid's elements."""
    from .palette import palette_fronts

    element_vectors = scoring.model.element_vectors(grid.elements)
    found = palette_fronts(grid, element_vectors, scoring.concept_vectors(), size, constraints, _map_pieces(scoring))
    fronts = {
        "system": pa.array(found.systems).take(found.system),
        "row": found.rows,
        "front": _front_names(found.codes, scoring.concepts),
    }
    return SystemFronts(grid.library(np.unique(found.rows)), found.candidates, pa.table(fronts))


def _front_names(codes: Ints, concepts: tuple[str, ...]) -> pa.Array:
    """A front is named after the concept that it maximises."""
    return pa.array([*concepts, "both"]).take(codes - 1)


def _map_pieces(scoring: Scoring) -> Callable[..., Any]:
    """The `map` of the model's Ray cluster, if it has one."""
    return scoring.model.cluster.map if scoring.model.cluster else map
