"""What is believed before any reading: a distribution over hypotheses, scaled to the library."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from compsieve.store.model.composition import Floats, Ints

from .chemistry import VIEW_SHARES
from .features import Features, Part, Points
from .kernel import Hypothesis, correlation

_SIMPLEX_SPREAD = 0.4  # root mean square distance from the centre of a full ternary or quaternary
_SCALARS = 10


@dataclass(frozen=True)
class Settings:
    """Medians of the prior. scripts/score_predictions.py varies them; nothing else does."""

    length: float = 1.0
    """The distance over which a property changes its course on a full simplex, in atomic fractions."""
    noise: float = 0.15
    """Scatter about the smooth property, as a share of its spread over the library."""
    list_noise: float = 0.3
    """The same in a list, whose values come from many laboratories and structures."""
    vectors: float = 0.15
    """The weight of the text vectors in a squared distance, beside 1 for the fractions. Physical properties alike."""
    relevance: float = 0.4
    """By how much elements differ in their effect, as the deviation of a logarithm."""
    mixing: float = 1.0
    """The effect of one nat of mixing entropy, of either sign, in standard deviations of the process."""
    chemical: float = 0.8
    """In a list, the share of a distance that comes from the statistics of the formulas."""
    smooth: float = 2.0
    tilt: float = 0.3
    slope: float = 0.25
    corr: float = 0.3
    list_length: float = 1.0
    list_mixing: float = 0.3


SETTINGS = Settings()


@dataclass(frozen=True, eq=False)
class Prior:
    """A map from standard normal draws to hypotheses, so that a search can move between hypotheses in small steps."""

    settings: Settings
    parts: Ints
    variables: Ints
    """For each coordinate of a process variable, which one."""
    variances: Floats
    """Of each coordinate over the library."""
    view_shares: Floats
    correlations: Floats
    """Expected of each trend."""

    @classmethod
    def of(cls, features: Features, library: Points, settings: Settings) -> Self:
        view_shares = np.array([1.5, *VIEW_SHARES])[: len(library.views)]
        correlations = np.array([trend.correlation for trend in features.trends])
        variances = library.coordinates.var(axis=0)
        return cls(settings, features.parts, features.conditions.variables, variances, view_shares, correlations)

    def draws(self, count: int) -> Floats:
        """Rows of standard normal numbers, in pairs of opposite sign. The same library gives the same ones."""
        half = np.random.default_rng(1).normal(size=(sum(self._widths), count // 2)).T
        return np.vstack([half, -half])

    def hypotheses(self, draws: Floats) -> list[Hypothesis]:
        """One for each row. Each makes the property vary by about 1 over the library."""
        scalars, elements, variables, views, trends = np.split(draws, np.cumsum(self._widths)[:-1], axis=1)
        length, root, text, physical, chemical, smooth, tilt, mixing, noise, _ = scalars.T
        settings, is_list = self.settings, len(self.view_shares) > 0

        weights = self._composition_weights(root, text, physical, elements)
        spreads = np.sqrt(np.maximum(weights**2 @ self.variances[self.parts != Part.PROCESS], 1e-8))
        # Whoever made a narrow library expects change within it: lengths shrink, but less than the library does.
        stretches = np.exp(0.7 * length) * (settings.list_length if is_list else settings.length)
        lengths = stretches * np.sqrt(spreads / _SIMPLEX_SPREAD)
        chemical_shares = _share(settings.chemical, 1.5 * chemical) * is_list
        by_composition = weights * (np.sqrt(1 - chemical_shares) / lengths)[:, None]
        by_process = 0.7 * np.exp(variables[:, self.variables]) / stretches[:, None]
        inverse_lengths = np.hstack([by_composition, by_process])
        view_weights = self.view_shares * np.exp(0.8 * views)
        view_weights *= (chemical_shares / stretches / np.maximum(view_weights.sum(axis=1), 1e-9))[:, None]

        smoothness = _share(0.5, settings.smooth + 2 * smooth)
        squared_spreads = inverse_lengths**2 @ self.variances
        typical = correlation(np.sqrt(10 * squared_spreads), smoothness, view_weights.sum(axis=1))
        tilts = settings.tilt * np.exp(tilt)
        slopes = self._slopes(trends)
        unexplained = 1 - np.minimum(np.sum(slopes**2, axis=1), 0.95)
        variances = unexplained / np.maximum(1 - typical + tilts * squared_spreads, 1e-4)
        mixing_slopes = (
            (settings.list_mixing if is_list else settings.mixing) * np.exp(0.5 * mixing) * np.sqrt(variances)
        )
        noises = (settings.list_noise if is_list else settings.noise) * np.exp(noise)
        return [
            Hypothesis(
                inverse_lengths[row],
                view_weights[row],
                smoothness[row],
                variances[row],
                tilts[row] * variances[row],
                np.append(0, slopes[row]),
                np.append(mixing_slopes[row], settings.slope * (0.5 + np.abs(slopes[row]))),
                noises[row] ** 2 + 1e-6,
            )
            for row in range(len(draws))
        ]

    @property
    def _widths(self) -> list[int]:
        elements, variables = int(np.sum(self.parts == Part.FRACTION)), len(np.unique(self.variables))
        return [_SCALARS, elements, variables, len(self.view_shares), len(self.correlations)]

    def _composition_weights(self, root: Floats, text: Floats, physical: Floats, elements: Floats) -> Floats:
        """Hypotheses × the coordinates of a composition. The parts' squared weights sum to 1."""
        root_share = _share(0.5, 1.7 * root)
        vectors = self.settings.vectors * np.exp(1.5 * np.array([text, physical]))
        shares = np.column_stack([1 - root_share, root_share, *vectors])
        shares *= np.isin(np.arange(shares.shape[1]), self.parts)
        weights = np.sqrt(shares / shares.sum(axis=1, keepdims=True))[:, self.parts[self.parts != Part.PROCESS]]
        weights[:, : 2 * elements.shape[1]] *= np.tile(np.exp(self.settings.relevance * elements), 2)
        return weights

    def _slopes(self, draws: Floats) -> Floats:
        """Correlations with the trends, scattered about those expected. Together they cannot explain more than all."""
        slopes = np.tanh(
            np.arctanh(self.correlations) + self.settings.corr * (1 + 2 * np.abs(self.correlations)) * draws
        )
        return slopes / np.maximum(np.linalg.norm(slopes, axis=1, keepdims=True), 1)


def _share(median: float, shifts: Floats) -> Floats:
    """Shares between 0 and 1, whose log odds are shifted from the median's."""
    odds = median / (1 - median) * np.exp(shifts)
    return odds / (1 + odds)
