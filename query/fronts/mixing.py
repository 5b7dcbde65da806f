"""Fast scores of a grid's compositions, each with a bound on its rounding error.

Arrays here have a row for each element and a column for each composition, and count whole steps.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from compsieve.query.refusals import UndefinedScoreError
from compsieve.query.similarity import gram_form
from compsieve.store.model.composition import Floats, Ints, Vectors

ROUNDING = 1e-12  # over ten times the worst rounding error of a cosine summed over all 118 elements


@dataclass(frozen=True, eq=False)
class Mixing:
    """Fast, slightly inexact scores of mixes, signed so that one of the two fronts wants both high."""

    gram: Floats
    projections: Floats
    """Scores × elements."""
    total: int
    """The steps in every composition."""

    @classmethod
    def of(cls, element_vectors: Vectors, concepts: Vectors, total: int) -> Self:
        gram, projections = gram_form(element_vectors, concepts)
        if not (np.isfinite(gram).all() and np.isfinite(projections).all() and gram.diagonal().all()):
            raise UndefinedScoreError
        scale = gram.diagonal().max() * total**2  # cosines do not change, and no mix is longer than 1
        return cls(gram / scale, (projections * [1, -1]).T / np.sqrt(scale), total)

    def opposite(self) -> Self:
        """For the other front."""
        return replace(self, projections=-self.projections)

    def among(self, elements: list[int]) -> Self:
        return replace(self, gram=self.gram[elements][:, elements], projections=self.projections[:, elements])

    def scores(self, steps: Floats) -> tuple[Floats, Floats]:
        """Both scores, and the slack within which they equal `mixed_cosines`. It grows as the vectors cancel."""
        inverse = 1 / off_zero(dots(self.gram @ steps, steps))
        return self.projections @ steps * np.sqrt(inverse), ROUNDING * inverse

    def scores_in_systems(self, systems: Ints, shares: Floats) -> tuple[Floats, Floats]:
        """As `scores`, for each row of `shares` divided among the elements of each row of `systems` in turn."""
        grams = self.gram[systems[:, :, None], systems[:, None, :]].reshape(len(systems), -1)
        products = (shares[:, :, None] * shares[:, None, :]).reshape(len(shares), -1)
        inverse = 1 / off_zero((grams @ products.T).ravel())
        projected = (self.projections[:, systems] @ shares.T).reshape(2, -1)
        return projected * np.sqrt(inverse), ROUNDING * inverse

    @cached_property
    def stretch(self) -> float:
        """The largest |Σ δᵢ·eᵢ|² / Σ δᵢ² over changes δ that add up to zero. Small for nearly parallel vectors."""
        centring = np.eye(len(self.gram)) - 1 / len(self.gram)
        return float(np.linalg.eigvalsh(centring @ self.gram @ centring)[-1])


def dots(left: Floats, right: Floats) -> Floats:
    """The dot product of each pair of columns."""
    return np.einsum("ij,ij->j", left, right)


def off_zero(squared_length: Floats) -> Floats:
    """Raised to a floor. So short a mix gets a slack wider than the range of a cosine, and is never given up."""
    return np.maximum(squared_length, ROUNDING / 1000)
