"""Which samples count as tried, when each may have readings of only some of the metrics."""

from collections.abc import Sequence

import numpy as np

from compsieve.query.batches.candidates import Candidates, open_samples
from compsieve.query.surrogate.observations import Samples

from .criteria import Criterion


def tried_and_taken(
    candidates: Candidates, criteria: Sequence[Criterion], size: int, pending: Samples
) -> tuple[Samples, Samples]:
    """The samples that have been tried, and those that are not to be proposed: the tried and the pending ones.

    When fewer than `size` candidates are left, partly measured samples may be proposed again.
    """
    measured = [criterion.own_samples for criterion in _to_be_measured(criteria)]
    tried = pending.take(slice(0))
    for samples in measured:
        tried = tried.followed_by(samples)
    tried = tried.distinct()
    taken = tried.followed_by(pending)
    if not measured:
        return tried, taken

    distinct, repeats = open_samples(candidates, taken)
    if len(distinct) + len(repeats) < size:
        has_metric = [np.isin(tried.keys(), samples.keys()) for samples in measured]
        finished = tried.take(np.all(has_metric, axis=0))
        taken = finished.followed_by(pending)
    return tried, taken


def _to_be_measured(criteria: Sequence[Criterion]) -> list[Criterion]:
    """The criteria that follow from no formula, less the quick tests that were made beforehand.

    A quick test is a metric that all candidates have while they lack another, or that most have, and twice as many as
    have the sparsest.
    """
    measurable = [criterion for criterion in criteria if criterion.formula is None]
    shares = np.array([np.isfinite(criterion.at_candidates).mean() for criterion in measurable])
    sparsest = shares.min(initial=1)
    is_common = (shares == 1) | (shares >= max(0.5, 2 * sparsest))
    is_quick_test = is_common & (shares > sparsest)
    return [criterion for criterion, is_quick in zip(measurable, is_quick_test, strict=True) if not is_quick]
