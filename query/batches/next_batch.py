"""The next batch to measure: the one expected to improve most on the best value so far."""

from dataclasses import dataclass, replace

import numpy as np

from compsieve.query.surrogate.model import Fitted, Merit, Surrogate
from compsieve.query.surrogate.observations import OWN, Observations, Samples
from compsieve.query.surrogate.scales import Limits, ScaleChoice
from compsieve.store.model.composition import Floats, Ints

from .borrowed import borrowed_batch
from .candidates import Candidates, Space, shuffled
from .contenders import contenders
from .expected_best import best_batch
from .first_batch import SHORTLIST, choose, distinct_rows
from .improvement import Utility
from .knowledge import fit_candidates, samples_of
from .picks import Picks, Reason, check_size, filled, places
from .stopping import Stopping, stopping

_CONTENDERS = 256
_DRAWS = 1024
_NOISE_SHARE = 0.5  # a lucky reading counts, but noise alone should not send a whole batch to one spot
_OWN_WORTH = 0.1
"""In a list, what a pick's own expected worth counts beside the batch's best. A few dozen readings cannot map
thousands of unrelated formulas, so a pick that only explores is rarely repaid."""


@dataclass(frozen=True, eq=False)
class Suggestion:
    picks: Picks
    surrogate: Surrogate | None = None
    """None while nothing is measured."""
    stopping: Stopping | None = None


def suggest(
    candidates: Candidates,
    observations: Observations,
    merit: Merit,
    batch: int,
    pending_fractions: Floats | None = None,
    scale: ScaleChoice = ScaleChoice.AUTO,
    limits: Limits | None = None,
    margin: float | None = None,
) -> Suggestion:
    """The `batch` candidates to measure next, none with a composition that is pending or measured in this library.

    All fractions have the candidates' columns. `merit` is the goal, and `margin` the gain that is worth going on for.
    """
    pending = distinct_rows(candidates, pending_fractions)
    measured = observations.samples.fractions[observations.sources == OWN]
    taken = distinct_rows(candidates, np.vstack([measured, pending]))
    distinct, repeats = shuffled(candidates, taken)
    check_size(batch, len(distinct) + len(repeats))
    if not len(observations):
        return Suggestion(choose(candidates, batch, pending))

    surrogate = fit_candidates(candidates, observations, merit, scale, limits)
    samples = samples_of(candidates)
    best = surrogate.best(merit)
    if surrogate.fitted is None or best is None or not np.ptp(observations.values[observations.sources == OWN]):
        # Equal readings point nowhere, so the batch looks where they have not.
        picks = borrowed_batch(candidates, surrogate, merit, batch, taken)
        return Suggestion(_with_forecast(picks, surrogate, samples, merit), surrogate)

    space = Space.of(candidates, distinct, taken)
    utility = Utility.of(surrogate.fitted, merit)
    size = min(max(_CONTENDERS, 2 * batch), SHORTLIST)
    pool = contenders(samples, space, distinct, surrogate.fitted, utility, size)
    under_way = Samples(candidates.elements, pending[:SHORTLIST])
    best_value = observations.values[best]
    chosen = pool[_most_improving(surrogate.fitted, utility, samples.take(pool), under_way, best_value, batch)]
    reasons = [Reason(place) for place in places(candidates, space, chosen)]
    picks = _with_forecast(filled(Picks(chosen, reasons), distinct, repeats, batch), surrogate, samples, merit)
    return Suggestion(picks, surrogate, stopping(surrogate, samples.take(pool).followed_by(under_way), merit, margin))


def _most_improving(
    fitted: Fitted, utility: Utility, pool: Samples, under_way: Samples, best_value: float, batch: int
) -> Ints:
    """The positions in the pool whose best is expected to exceed by most the best so far and those under way."""
    worths = utility(fitted.sample(pool.followed_by(under_way), _DRAWS, _NOISE_SHARE))
    best = utility(fitted.scale.scores(np.array([best_value])))[0]
    floor = worths[:, len(pool) :].max(axis=1, initial=best)
    worths = worths[:, : len(pool)]
    if fitted.features.description.is_list:
        # One more landscape for each candidate, in which it alone gains.
        expected = worths.mean(axis=0)
        alone = np.diag(_OWN_WORTH * _DRAWS * (expected - expected.min()))
        worths, floor = np.vstack([worths, alone]), np.append(floor, np.zeros(len(pool), dtype=floor.dtype))
    return best_batch(worths, batch, floor)


def _with_forecast(picks: Picks, surrogate: Surrogate, samples: Samples, merit: Merit) -> Picks:
    """The picks with their predictions, and their chances of beating this library's best where those can be told."""
    picked = samples.take(picks.positions)
    prediction = surrogate.predict(picked)
    reasons, best = picks.reasons, surrogate.best(merit)
    if best is not None and surrogate.fitted is not None:
        to_beat = merit(surrogate.observations.values[[best]])[0]
        chances = surrogate.chance(picked, lambda values: merit(values) > to_beat)
        reasons = [replace(reason, chance=float(chance)) for reason, chance in zip(reasons, chances, strict=True)]
    return replace(picks, reasons=reasons, predicted=prediction.predicted, uncertainty=prediction.uncertainty)
