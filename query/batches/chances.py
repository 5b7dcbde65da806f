"""From the model's chances of beating the best to chances that come true.

The model's intervals hold over a library as a whole. But the most promising candidates are a selection, in two ways.
They look good for the same reasons, so if one disappoints the others do too. And a pick is chosen where the model
hopes for most, while real properties level off near their best. scripts/score_chances.py chose both settings,
leaving each group of tables out.
"""

from dataclasses import dataclass

import numpy as np

from compsieve.store.model.composition import Floats


@dataclass(frozen=True)
class Calibration:
    """Both settings are in standard deviations of a candidate's predicted reading."""

    shared_error: float = 1.25
    """The size of an error that all promising candidates have in common."""
    winners_curse: float = 0.9
    """By how much a pick falls short of what made the model choose it."""

    def of_picks(self, chances: Floats) -> Floats:
        """Φ((Φ⁻¹(chance) − winner's curse) / √(1 + shared error²))."""
        from scipy.special import ndtr, ndtri

        return ndtr((ndtri(chances) - self.winners_curse) / np.hypot(1, self.shared_error))

    def with_shared_error(self, scores: Floats) -> Floats:
        """Joint draws × candidates, with all candidates of a draw moved up or down together."""
        from scipy.special import ndtri

        normals = ndtri((np.arange(len(scores)) + 0.5) / len(scores))
        shifts = self.shared_error * np.random.default_rng(12).permutation(normals)
        return scores + shifts[:, None] * scores.std(axis=0)


CALIBRATION = Calibration()
