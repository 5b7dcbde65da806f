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
_MOST_VOTES = 10
_WORK = 384  # hypotheses × samples that a prediction may cost


@dataclass(frozen=True, eq=False)
class Verdict:
    hypotheses: list[Hypothesis]
    shares: Floats


def weigh(prior: Prior, targets: Targets) -> Verdict:
    """The hypotheses for targets in shuffled order."""
    one_scale = replace(targets, scores=targets.scores[:, None])
    return _search(prior, one_scale, np.zeros((len(targets), 1)), np.zeros(1))[1]


def weigh_scales(prior: Prior, targets: Targets, scales: list[Scale]) -> tuple[Scale, Verdict]:
    """The likeliest scale and its hypotheses, for targets that hold values in place of scores."""
    scores = np.column_stack([scale.scores(targets.scores) for scale in scales])
    log_slopes = np.column_stack([scale.log_slopes(targets.scores) for scale in scales])
    log_priors = np.array([scale.log_prior for scale in scales])
    best, verdict = _search(prior, replace(targets, scores=scores), log_slopes, log_priors)
    return scales[best], verdict


def _search(prior: Prior, targets: Targets, log_slopes: Floats, log_priors: Floats) -> tuple[int, Verdict]:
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

    # A few votes, spread evenly over the posterior, stand for all of it.
    votes = int(np.clip(_WORK // len(targets), 1, _MOST_VOTES))
    order = np.argsort(-evidence, kind="stable")
    posterior = np.cumsum(np.exp(evidence[order] - evidence.max()))
    ballots = np.searchsorted(posterior / posterior[-1], (np.arange(votes) + 0.5) / votes)
    elected, counts = np.unique(ballots, return_counts=True)
    return column, Verdict(prior.hypotheses(draws[order[elected]]), counts / votes)


def _next_generation(draws: Floats, evidence: Floats, step: float, random: np.random.Generator) -> Floats:
    """The best draws, their mean, and random steps from halfway between the two."""
    parents = draws[np.argsort(-evidence, kind="stable")[:_PARENTS]]
    mean = parents.mean(axis=0)
    starts = (parents[np.arange(_CHILDREN) % (_PARENTS // 2)] + mean) / 2
    return np.vstack([parents, mean, starts + step * random.normal(size=starts.shape)])
