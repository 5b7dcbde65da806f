"""The ways of spending a budget that replay.py compares."""

import warnings

import numpy as np
from replay_cases import Case

from compsieve.indexer.embedder import Model
from compsieve.query.batches.candidates import Candidates
from compsieve.query.batches.confidence import confidence, jittered, share_kept
from compsieve.query.batches.first_batch import choose
from compsieve.query.batches.next_batch import suggest
from compsieve.query.batches.prior import Prior
from compsieve.query.fronts.dual import dual_front
from compsieve.query.scoring import CONCEPTS
from compsieve.query.similarity import mixed_cosines
from compsieve.query.target import merit
from compsieve.store.model.composition import Floats, Ints

PEER_SHORTLIST = 300  # of a library of thousands, where a batch of 40 from all of them takes BoTorch many minutes


def candidates_of(case: Case, model: Model) -> Candidates:
    return Candidates(
        case.elements, case.fractions, model.element_vectors(case.elements), model.concept_vectors(CONCEPTS)
    )


def rounds(budget: int) -> tuple[int, int, int]:
    """Half, a quarter and a quarter, with any odd sample going to the earlier round."""
    first = (budget + 1) // 2
    second = (budget - first + 1) // 2
    return first, second, budget - first - second


def farthest_points(case: Case) -> Ints:
    x = case.fractions
    picks, gaps = [int(np.linalg.norm(x - x.mean(axis=0), axis=1).argmax())], np.full(len(x), np.inf)
    while len(picks) < case.budget:
        gaps = np.minimum(gaps, np.linalg.norm(x - x[picks[-1]], axis=1))
        picks.append(int(gaps.argmax()))
    return np.array(picks)


def fronts(case: Case, model: Model) -> Ints:
    given = candidates_of(case, model)
    scores = mixed_cosines(case.elements, case.fractions, given.vectors, given.concepts)
    return np.flatnonzero(dual_front(scores))


def one_shot(case: Case, model: Model, prior: Prior) -> Ints:
    return choose(candidates_of(case, model), case.budget, prior=prior).positions


def three_rounds(case: Case, model: Model, prior: Prior) -> tuple[Ints, Floats]:
    """The picks, and for those of the later rounds how many uncertainties the value lay from its prediction."""
    candidates, picks, surprises = candidates_of(case, model), np.empty(0, dtype=np.int64), np.empty(0)
    for batch in rounds(case.budget):
        found = suggest(candidates, case.fractions[picks], case.values[picks], case.goal, batch, prior=prior)
        if len(picks):
            surprises = np.append(surprises, (case.values[found.positions] - found.predicted) / found.uncertainty)
        picks = np.append(picks, found.positions)
    return picks, surprises


def botorch_rounds(case: Case, seed: int) -> Ints:
    """BoTorch as it comes: a random first round, then SingleTaskGP and qLogEI over the unmeasured candidates."""
    import torch
    from botorch.acquisition import qLogExpectedImprovement
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.optim import optimize_acqf_discrete
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.manual_seed(seed)
    x = torch.tensor((case.fractions - case.fractions.min(axis=0)) / np.ptp(case.fractions, axis=0).clip(1e-9))
    y = torch.tensor(merit(case.values, case.goal))[:, None]
    first, *later = rounds(case.budget)
    picks = np.random.default_rng(seed).permutation(len(x))[:first]
    for batch in later:
        free = np.setdiff1d(np.arange(len(x)), picks)
        with warnings.catch_warnings(action="ignore"):
            process = SingleTaskGP(x[picks], y[picks])
            fit_gpytorch_mll(ExactMarginalLogLikelihood(process.likelihood, process))
            acquisition = qLogExpectedImprovement(process, best_f=y[picks].max())
            if len(free) > 1000:
                with torch.no_grad():
                    alone = torch.cat([acquisition(block[:, None]) for block in x[free].split(128)])
                free = free[alone.argsort(descending=True)[:PEER_SHORTLIST].numpy()]
            chosen, _ = optimize_acqf_discrete(acquisition, q=batch, choices=x[free], max_batch_size=128)
        picks = np.append(picks, free[(chosen[:, None] - x[free]).abs().sum(dim=2).argmin(dim=1).numpy()])
    return picks


def confidence_and_reruns(case: Case, model: Model, reruns: int = 20) -> tuple[Floats, Floats]:
    """Each pick's confidence, and how often whole screens of other disturbed inputs really keep it."""
    given, random = candidates_of(case, model), np.random.default_rng(0)
    picks, selections = choose(given, case.budget).positions, []
    for _ in range(reruns):
        weights = np.sqrt(random.exponential(size=given.concepts.shape[1])).astype(np.float32)
        moved = jittered(case.fractions, random)
        other = Candidates(case.elements, moved, given.vectors * weights, given.concepts * weights)
        selections.append(case.fractions[choose(other, case.budget).positions])
    return confidence(given, picks), share_kept(case.fractions[picks], selections, case.fractions.round(6))
