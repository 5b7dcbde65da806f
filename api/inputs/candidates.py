"""Which of a source's samples can be chosen: those that meet the constraints and that the model can place."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from compsieve.indexer.embedder import Model
from compsieve.store.errors import InputError
from compsieve.store.model.composition import Mask, formula
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import STORED_GRID, Grid
from compsieve.store.model.library import Library
from compsieve.store.model.method import Mode
from compsieve.store.reading.options import LeftOut
from compsieve.store.wording import some_rows
from compsieve.store.workspace.stored import Stored

_MOST_LISTED = {
    Mode.PROMPT: (1_000_000, "prompt mode"),
    Mode.ELEMENTS: (5_000_000, "a budget, a batch or a confidence"),
}


def all_samples(stored: Stored) -> Library | None:
    """All of a library's samples, or None for a grid that is too large to keep."""
    if isinstance(stored.data, Library):
        return stored.data
    return stored.data.library() if stored.size <= STORED_GRID else None


def allowed(data: Library | Grid, constraints: Constraints, mode: Mode) -> Library:
    """The samples that meet the constraints. A grid with too many of them to list is refused."""
    if isinstance(data, Grid):
        data.check_size(*_MOST_LISTED[mode], constraints)
        return data.library(data.allowed_rows(constraints))
    if not constraints:
        return data
    meets = constraints.allows(data.elements, data.fractions)
    if not meets.any():
        raise InputError(f'no sample of "{data.name}" meets the constraints, whose bounds are in at.%')
    return data.take(meets)


def holding(library: Library, elements: Sequence[str]) -> Mask:
    """Which samples hold any of these elements."""
    return library.fractions[:, np.isin(library.elements, elements)].sum(axis=1) > 0


def without(library: Library, elements: Sequence[str]) -> Library:
    """The samples that hold none of these elements, under the other elements' columns."""
    if not elements:
        return library
    kept = library.take(~holding(library, elements))
    others = tuple(element for element in library.elements if element not in elements)
    return replace(kept, elements=others, fractions=kept.fractions[:, np.isin(library.elements, others)])


def unknown_elements(library: Library, model: Model) -> list[str]:
    """The elements that the model lacks. They cost only their own samples, unless those are most of the library."""
    unknown = model.unknown_elements(library.elements)
    if unknown and holding(library, unknown).mean() > 0.5:
        model.element_vectors(unknown)  # raises the reason
    return unknown


def unplaced(library: Library, unknown: Sequence[str], model: str) -> list[LeftOut]:
    """The samples that hold an element which the model lacks."""
    samples = library.take(holding(library, unknown))
    left_out = []
    for position, row in enumerate(samples.rows.tolist()):
        composition = dict(zip(samples.elements, samples.fractions[position].tolist(), strict=True))
        written = samples.columns[samples.formula_column][position].as_py() if samples.formula_column else None
        lacking = ", ".join(element for element in unknown if composition[element] > 0)
        left_out.append(LeftOut(row, written or formula(composition), f"{model} has no vector for {lacking}"))
    return left_out


def unplaced_note(library: Library, unknown: Sequence[str], model: str) -> str:
    rows = library.rows[holding(library, unknown)]
    return f"{library.name}: left out {some_rows(rows)}, as {model} has no vector for {', '.join(unknown)}"
