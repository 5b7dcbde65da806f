"""The hypotheses and the scale that explain the readings best, by their marginal likelihood."""

from dataclasses import dataclass, replace

import numpy as np

from compsieve.store.model.composition import Floats

from .kernel import Hypothesis
from .prior import Prior
from .process import Targets, log_evidence
from .scales import Scale

_DRAWS = 192
_AVERAGED_UP_TO = 64  # samples; with more, the prior's draws are too coarse and are refined by a search
_SEARCH = ((160, 0.9), (160, 0.6), (160, 0.45), (400, 0.45), (400, 0.3))
"""For each generation, the samples that it is judged on, and the size of its steps in the prior's deviations."""
_PARENTS, _CHILDREN = 6, 18
_MOST_KEPT = 10  # hypotheses
_WORK = 384  # hypotheses × samples that a prediction may cost


@dataclass(frozen=True, eq=False)
class Posterior:
    """The few hypotheses that predictions are averaged over, and the share of each."""

    hypotheses: list[Hypothesis]
    shares: Floats


def weigh(prior: Prior, targets: Targets) -> Posterior:
    """The hypotheses for targets in shuffled order."""
    one_scale = replace(targets, scores=targets.scores[:, None])
    return _search(prior, one_scale, np.zeros((len(targets), 1)), np.zeros(1))[1]


def weigh_scales(prior: Prior, targets: Targets, scales: list[Scale]) -> tuple[Scale, Posterior]:
    """The likeliest scale and its hypotheses, for targets that hold values in place of scores."""
    scores = np.column_stack([scale.scores(targets.scores) for scale in scales])
    log_slopes = np.column_stack([scale.log_slopes(targets.scores) for scale in scales])
    log_priors = np.array([scale.log_prior for scale in scales])
    best, posterior = _search(prior, replace(targets, scores=scores), log_slopes, log_priors)
    return scales[best], posterior


def _search(prior: Prior, targets: Targets, log_slopes: Floats, log_priors: Floats) -> tuple[int, Posterior]:
    """The scores, like the other arrays, have a column for each scale. Returns the best column too."""

    def judged(draws: Floats, size: int) -> tuple[int, Floats]:
        rows = np.arange(min(size, len(targets)))
        evidence = log_evidence(prior.hypotheses(draws), targets.take(rows)) + log_slopes[rows].sum(axis=0)
        column = int(np.argmax(np.logaddexp.reduce(evidence, axis=0) + log_priors))
        return column, evidence[:, column]

    draws, random = prior.draws(_DRAWS), np.random.default_rng(4)
    column, evidence = judged(draws, _AVERAGED_UP_TO)
    if len(targets) > _AVERAGED_UP_TO:
        for size, step in _SEARCH:
            draws = _next_generation(draws, evidence, step, random)
            column, evidence = judged(draws, size)

    return column, _resampled(prior, draws, evidence, int(np.clip(_WORK // len(targets), 1, _MOST_KEPT)))


def _resampled(prior: Prior, draws: Floats, evidence: Floats, count: int) -> Posterior:
    """Up to `count` hypotheses that stand for all the draws, by systematic resampling."""
    order = np.argsort(-evidence, kind="stable")
    cumulative = np.cumsum(np.exp(evidence[order] - evidence.max()))
    evenly_spaced = (np.arange(count) + 0.5) / count
    kept, times = np.unique(np.searchsorted(cumulative / cumulative[-1], evenly_spaced), return_counts=True)
    return Posterior(prior.hypotheses(draws[order[kept]]), times / count)


def _next_generation(draws: Floats, evidence: Floats, step: float, random: np.random.Generator) -> Floats:
    """The best draws, their mean, and random steps from halfway between the two."""
    parents = draws[np.argsort(-evidence, kind="stable")[:_PARENTS]]
    mean = parents.mean(axis=0)
    starts = (parents[np.arange(_CHILDREN) % (_PARENTS // 2)] + mean) / 2
    return np.vstack([parents, mean, starts + step * random.normal(size=starts.shape)])
