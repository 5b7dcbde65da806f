"""From a library or a grid to the samples that a screen selects."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats, Ints, Mask, Vectors
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.recording import Item
from compsieve.store.workspace.stored import Stored

from .fronts.dual import dual_front
from .scoring import Method, score, similarities

STORED_GRID = 250_000
"""The most compositions of a grid that are kept. Past it, only the selected ones are."""
_MOST_LISTED = {"prompt": (1_000_000, "prompt mode"), "elements": (5_000_000, "a budget, a batch or a confidence")}


@dataclass(frozen=True)
class Selection:
    samples: Library
    """Every candidate or, from a large grid, only the selected ones."""
    candidates: int
    scores: Floats
    """Samples × concepts."""
    picks: pa.Table
    """One row for each selected sample, in the order to show them: `row`, and what the method says about it."""
    items: list[Item]
    """What the workspace lacks of the scores."""
    systems: pa.Table | None = None
    """For many systems at once, each one's own fronts: `system`, `row` and `front`."""

    @property
    def positions(self) -> Ints:
        """Where each pick stands among the samples."""
        return np.searchsorted(self.samples.rows, self.picks["row"].to_numpy())

    @property
    def mask(self) -> Mask:
        selected = np.zeros(len(self.samples), dtype=np.bool_)
        selected[self.positions] = True
        return selected


def stored_rows(stored: Stored) -> Library | None:
    """All of a library's samples, or None for a grid that is too large to keep."""
    if isinstance(stored.data, Library):
        return stored.data
    return stored.data.library() if stored.size <= STORED_GRID else None


def allowed(data: Library | Grid, constraints: Constraints, mode: str) -> Library:
    """The candidates that meet the constraints. A grid with too many of them to list is refused."""
    if isinstance(data, Grid):
        data.check_size(*_MOST_LISTED[mode], constraints)
        return data.library(data.allowed_rows(constraints))
    if not constraints:
        return data
    meets = constraints.allows(data.elements, data.fractions)
    if not meets.any():
        raise InputError(f'no sample of "{data.name}" meets the constraints, whose bounds are in at.%')
    return data.take(meets)


def select_fronts(project: Project, stored: Stored, method: Method, constraints: Constraints) -> Selection:
    """The papers' selection: the union of the two Pareto fronts."""
    data = stored.data
    if isinstance(data, Grid) and (candidates := data.count(constraints)) > STORED_GRID:
        samples = data.library(_front_rows(data, method, constraints))
    else:
        samples = allowed(data, constraints, method.mode)
        candidates = len(samples)
    return _on_fronts(project, stored, samples, candidates, method)


def select_systems(project: Project, stored: Stored, method: Method, constraints: Constraints, size: int) -> Selection:
    """The fronts over every system of `size` elements from a grid's, and each system's own."""
    from .fronts.palette import palette_fronts

    grid = stored.data
    if not isinstance(grid, Grid) or method.mode != "elements":
        raise InputError(
            "--systems needs --mode elements, and as the source a palette such as Ag-Au-Cu-Pd-Pt with no measurements"
        )
    found = palette_fronts(grid, *_vectors(grid, method), size, constraints, _map_pieces(method))
    systems = {
        "system": pa.array(found.systems).take(found.system),
        "row": found.rows,
        "front": _front_names(found.codes, method),
    }
    # What lies on a front over all systems lies on its own system's too.
    selection = _on_fronts(project, stored, grid.library(np.unique(found.rows)), found.candidates, method)
    return replace(selection, systems=pa.table(systems))


def _on_fronts(project: Project, stored: Stored, samples: Library, candidates: int, method: Method) -> Selection:
    scores, items = score(project, stored, samples, method)
    codes = dual_front(scores)
    selected = np.flatnonzero(codes)
    picks = pa.table({"row": samples.rows[selected], "front": _front_names(codes[selected], method)})
    return Selection(samples, candidates, scores, picks, items)


def _front_names(codes: Ints, method: Method) -> pa.Array:
    """A front is named after the concept that it maximises."""
    return pa.array([*method.concepts, "both"]).take(codes - 1)


def _front_rows(grid: Grid, method: Method, constraints: Constraints) -> Ints:
    if method.mode == "prompt":
        pool = allowed(grid, constraints, method.mode)
        return pool.rows[dual_front(similarities(pool, method)) > 0]
    from .fronts.grids import grid_front_rows

    return grid_front_rows(grid, *_vectors(grid, method), constraints, _map_pieces(method))


def _vectors(grid: Grid, method: Method) -> tuple[Vectors, Vectors]:
    return method.model.element_vectors(grid.elements), method.model.concept_vectors(method.concepts)


def _map_pieces(method: Method) -> Any:
    return method.model.cluster.map if method.model.cluster else map
