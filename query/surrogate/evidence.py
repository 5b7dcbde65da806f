"""The hypotheses and the scale that explain the readings best."""

from dataclasses import dataclass

import numpy as np

from compsieve.store.model.composition import Floats

from .kernel import Hypothesis
from .prior import Prior
from .process import Targets, log_evidence

_DRAWS = 256
_AVERAGED_UP_TO = 64  # samples; with more, the prior's draws are too coarse and are refined by a search
_SEARCH = ((160, 0.6), (160, 0.4), (160, 0.3), (400, 0.3), (400, 0.2))
"""For each generation, the samples that it is judged on, and the size of its steps in the prior's deviations."""
_PARENTS, _CHILDREN = 6, 18
_MOST_VOTES = 12
_WORK = 384  # hypotheses × samples that a prediction may cost


@dataclass(frozen=True, eq=False)
class Verdict:
    scale: int
    """The column of the scores that is explained best."""
    hypotheses: list[Hypothesis]
    shares: Floats


def weigh(prior: Prior, targets: Targets, log_slopes: Floats) -> Verdict:
    """Weigh hypotheses and scales together by their marginal likelihood.

    The targets are in shuffled order. Their scores, like `log_slopes`, have a column for each scale.
    """

    def judged(draws: Floats, size: int) -> tuple[int, Floats]:
        rows = np.arange(min(size, len(targets)))
        evidence = log_evidence(prior.hypotheses(draws), targets.take(rows)) + log_slopes[rows].sum(axis=0)
        scale = int(np.logaddexp.reduce(evidence, axis=0).argmax())
        return scale, evidence[:, scale]

    draws, random = prior.draws(_DRAWS), np.random.default_rng(4)
    scale, evidence = judged(draws, _AVERAGED_UP_TO)
    if len(targets) > _AVERAGED_UP_TO:
        for size, step in _SEARCH:
            draws = _next_generation(draws, evidence, step, random)
            scale, evidence = judged(draws, size)

    # A few votes, spread evenly over the posterior, stand for all of it.
    votes = int(np.clip(_WORK // len(targets), 1, _MOST_VOTES))
    order = np.argsort(-evidence, kind="stable")
    posterior = np.cumsum(np.exp(evidence[order] - evidence.max()))
    ballots = np.searchsorted(posterior / posterior[-1], (np.arange(votes) + 0.5) / votes)
    elected, counts = np.unique(ballots, return_counts=True)
    return Verdict(scale, prior.hypotheses(draws[order[elected]]), counts / votes)


def _next_generation(draws: Floats, evidence: Floats, step: float, random: np.random.Generator) -> Floats:
    """The best draws, their mean, and random steps from halfway between the two."""
    parents = draws[np.argsort(-evidence, kind="stable")[:_PARENTS]]
    mean = parents.mean(axis=0)
    starts = (parents[np.arange(_CHILDREN) % (_PARENTS // 2)] + mean) / 2
    return np.vstack([parents, mean, starts + 1.5 * step * random.normal(size=starts.shape)])
