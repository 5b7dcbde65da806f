"""What is believed before any reading: a distribution over hypotheses, scaled to the library."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats, Ints

from .chemistry import VIEW_SHARES
from .features import Description, Part, Points
from .kernel import Hypothesis, correlation

_SIMPLEX_SPREAD = 0.4  # root mean square distance from the centre of a full ternary or quaternary
_PHYSICAL = 0.15  # the weight of physical properties in a squared distance, beside 1 for fractions
_RELEVANCE = 0.4  # by how much elements differ in their effect, as the deviation of a logarithm
_PROCESS = 0.7  # the inverse length of all process variables together, each of which has a range of 1
_SMOOTH = 0.88  # the share of Matérn 5/2
_TILT = 0.3  # the variance of the linear part, beside 1 for the curved one
_ROOTS_VIEW = 1.5  # beside the shares of the chemical views


@dataclass(frozen=True)
class Medians:
    """Of the prior for one kind of library."""

    length: float
    """The distance over which a property changes its course on a full simplex, in atomic fractions."""
    noise: float
    """Scatter about the smooth property, as a share of its spread over the library."""
    mixing: float
    """The effect of one nat of mixing entropy, of either sign, in standard deviations of the process."""
    chemical: float
    """The share of a distance that comes from the statistics of the formulas."""
    text: float
    """The weight of text vectors in a squared distance, beside 1 for fractions."""


SYSTEM = Medians(length=1.0, noise=0.15, mixing=1.0, chemical=0.0, text=0.15)
LIST = Medians(length=1.0, noise=0.45, mixing=0.3, chemical=0.8, text=0.015)
"""A list's values come from many laboratories and crystal structures, and mixing explains little of them.
The statistics of its formulas already say which elements are alike, so text vectors must earn their weight."""


@dataclass(frozen=True, eq=False)
class Prior:
    """A map from standard normal draws to hypotheses, so that a search can move between hypotheses in small steps."""

    medians: Medians
    parts: Ints
    variables: Ints
    """For each coordinate of a process variable, which one."""
    correlations: Floats
    """Expected of each trend."""
    variances: Floats
    """Of each coordinate over the library."""
    view_count: int

    @classmethod
    def of(cls, description: Description, library: Points) -> Self:
        medians = LIST if description.is_list else SYSTEM
        correlations = np.array([trend.correlation for trend in description.trends])
        variances, view_count = library.coordinates.var(axis=0), len(library.views)
        return cls(medians, description.parts, description.conditions.variables, correlations, variances, view_count)

    def draws(self, count: int) -> Floats:
        """Rows of standard normal numbers, in pairs of opposite sign. The same library gives the same ones."""
        half = np.random.default_rng(1).normal(size=(sum(self._widths), count // 2)).T
        return np.vstack([half, -half])

    def hypotheses(self, draws: Floats) -> list[Hypothesis]:
        """One for each row."""
        scalars, parts, elements, variables, views, trends = np.split(draws, np.cumsum(self._widths)[:-1], axis=1)
        length, chemical, smooth, tilt, mixing, noise = scalars.T

        stretches = self.medians.length * np.exp(0.7 * length)
        chemical_shares = _share(self.medians.chemical, 1.5 * chemical)
        by_composition = self._inverse_lengths(parts, elements) * np.sqrt(1 - chemical_shares)[:, None]
        by_process = _PROCESS * np.exp(variables[:, self.variables]) / np.sqrt(max(variables.shape[1], 1))
        inverse_lengths = np.hstack([by_composition / stretches[:, None], by_process])
        view_weights = self._view_shares(views) * (chemical_shares / stretches)[:, None]
        smoothness = _share(_SMOOTH, 2 * smooth)
        tilts = _TILT * np.exp(tilt)
        slopes = self._slopes(trends)

        # Each hypothesis makes the property vary by about 1 over the library, and the trends come on top. A trend
        # that passes through a few clusters of readings must not make all that lies between them look sure.
        squared_spreads = inverse_lengths**2 @ self.variances
        typical = correlation(np.sqrt(10 * squared_spreads), smoothness, view_weights.sum(axis=1))
        variances = 1 / np.maximum(1 - typical + tilts * squared_spreads, 1e-4)

        mixing_slopes = self.medians.mixing * np.exp(0.5 * mixing) * np.sqrt(variances)
        slope_means = np.column_stack([np.zeros(len(draws)), slopes])
        slope_deviations = np.column_stack([mixing_slopes, (0.5 + np.abs(slopes)) / 4])
        noise_variances = (self.medians.noise * np.exp(noise)) ** 2 + 1e-6
        curves = (inverse_lengths, view_weights, smoothness, variances)
        columns = (*curves, tilts * variances, slope_means, slope_deviations, noise_variances)
        return [Hypothesis(*fields) for fields in zip(*columns, strict=True)]

    @property
    def _widths(self) -> list[int]:
        """How many numbers of a draw go to each of the groups that `hypotheses` splits it into."""
        elements = int(np.sum(self.parts == Part.FRACTION))
        variables = len(np.unique(self.variables))
        return [6, 3, elements, variables, self.view_count, len(self.correlations)]

    def _inverse_lengths(self, part_draws: Floats, element_draws: Floats) -> Floats:
        """Hypotheses × the coordinates of a composition, for a length of 1."""
        is_composition = self.parts != Part.PROCESS
        root_shares = _share(0.5, 1.7 * part_draws[:, 0])
        vector_shares = np.array([self.medians.text, _PHYSICAL]) * np.exp(1.5 * part_draws[:, 1:])
        shares = np.column_stack([1 - root_shares, root_shares, vector_shares])
        shares *= np.isin(np.arange(shares.shape[1]), self.parts)
        weights = np.sqrt(shares / shares.sum(axis=1, keepdims=True))[:, self.parts[is_composition]]
        weights[:, : 2 * element_draws.shape[1]] *= np.tile(np.exp(_RELEVANCE * element_draws), 2)
        # Whoever made a narrow library expects change within it: lengths shrink, but less than the library does.
        spreads = np.sqrt(np.maximum(weights**2 @ self.variances[is_composition], 1e-8))
        return weights / np.sqrt(spreads / _SIMPLEX_SPREAD)[:, None]

    def _view_shares(self, draws: Floats) -> Floats:
        weights = np.array([_ROOTS_VIEW, *VIEW_SHARES])[: draws.shape[1]] * np.exp(0.8 * draws)
        return weights / weights.sum(axis=1, keepdims=True)

    def _slopes(self, draws: Floats) -> Floats:
        """Correlations with the trends, scattered about those expected. Together they cannot explain more than all."""
        scatter = 0.3 * (1 + 2 * np.abs(self.correlations))
        slopes = np.tanh(np.arctanh(self.correlations) + scatter * draws)
        return slopes / np.maximum(np.linalg.norm(slopes, axis=1, keepdims=True), 1)


def _share(median: float, shifts: Floats) -> Floats:
    """Shares between 0 and 1, whose log odds are shifted from the median's."""
    odds = median / (1 - median) * np.exp(shifts)
    return odds / (1 + odds)
