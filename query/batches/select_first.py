"""A library's first batch, with how firm each pick is."""

from dataclasses import replace

from compsieve.query.literature.score import LiteratureScore
from compsieve.store.model.library import Library

from .confidence import confidence
from .coverage import covering_batch
from .picks import Picks
from .pool import candidates_of, one_thread


def select_first(pool: Library, size: int, literature: LiteratureScore | None = None) -> Picks:
    """The `size` samples to measure first, leaning on the literature for a purpose if one is given."""
    candidates = replace(candidates_of(pool), literature=literature)
    with one_thread():
        picks = covering_batch(candidates, size)
        return replace(picks, confidence=confidence(candidates, picks.positions))
