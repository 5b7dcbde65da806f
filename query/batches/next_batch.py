"""The next batch to measure: the one expected to improve most on the best value so far."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from compsieve.query.surrogate.model import Merit, Surrogate
from compsieve.query.surrogate.observations import OWN, Observations, Samples
from compsieve.query.surrogate.scales import Limits, ScaleChoice
from compsieve.store.model.composition import Floats, Ints, Vectors

from .borrowed import borrowed_batch
from .candidates import Candidates, Space, open_samples
from .chances import CALIBRATION
from .contenders import contenders
from .coverage import covering_batch
from .expected_best import best_batch
from .failures import Success, happens
from .first_batch import SHORTLIST
from .improvement import Utility
from .knowledge import fit_candidates
from .picks import Picks, Reason, check_size, filled, places
from .stopping import Stopping, stopping

_CONTENDERS = 192
_DRAWS = 1024
_NOISE_SHARE = 0.5  # a lucky reading counts, but noise alone should not send a whole batch to one spot
_OWN_WORTH = 0.02
"""In a list, what a pick's own expected worth counts beside the batch's best. A few dozen readings cannot map
thousands of unrelated formulas, so a pick that only explores is rarely repaid. Much more fills a batch with
near-copies of the best so far."""


@dataclass(frozen=True, eq=False)
class Suggestion:
    picks: Picks
    surrogate: Surrogate | None = None
    """None while nothing is measured."""
    stopping: Stopping | None = None
    is_best_ruled_out: bool = False
    """Whether the best sample holds a ruled-out element, so that the picks' chances are of beating the best other."""


def suggest(
    candidates: Candidates,
    observations: Observations,
    merit: Merit,
    batch: int,
    pending: Samples | None = None,
    scale: ScaleChoice = ScaleChoice.AUTO,
    limits: Limits | None = None,
    margin: float | None = None,
    failed: Samples | None = None,
    ruled_out: Collection[str] = (),
) -> Suggestion:
    """The `batch` candidates to measure next, none of which is pending, failed or measured in this library.

    All samples have the candidates' columns. `merit` is the goal, and `margin` the gain that is worth going on for.
    A measured sample that holds a `ruled_out` element counts for the choice, but not for the chances or the advice.
    """
    samples = candidates.samples
    pending, failed = (samples.take(slice(0)) if some is None else some.distinct() for some in (pending, failed))
    measured = observations.samples.take(observations.sources == OWN)
    taken = measured.followed_by(pending).followed_by(failed).distinct()
    distinct, repeats = open_samples(candidates, taken)
    check_size(batch, len(distinct) + len(repeats))
    if not len(observations):
        return Suggestion(covering_batch(candidates, batch, taken))

    surrogate = fit_candidates(candidates, observations, merit, scale, limits)
    best = surrogate.best(merit)
    to_beat, is_best_ruled_out = _to_beat(surrogate, merit, ruled_out)
    if surrogate.fitted is None or best is None or not np.ptp(observations.values[observations.sources == OWN]):
        # Equal readings point nowhere, so the batch looks where they have not.
        picks = borrowed_batch(candidates, surrogate, merit, batch, taken)
        return Suggestion(_with_forecast(picks, surrogate, samples, merit, to_beat), surrogate, None, is_best_ruled_out)

    space = Space.of(candidates, distinct, taken.fractions)
    utility = Utility.of(surrogate.fitted, merit)
    size = min(max(_CONTENDERS, 2 * batch), SHORTLIST)
    success = Success.of(candidates, observations.samples, failed)
    pool = contenders(samples, space, distinct, surrogate.fitted, utility, size, success)
    under_way = pending.take(slice(SHORTLIST))
    draws = surrogate.fitted.sample(samples.take(pool).followed_by(under_way), _DRAWS, _NOISE_SHARE)
    best_score = surrogate.fitted.scale.scores(surrogate.sample_values[[best]])
    weights = success.weights(samples.take(pool)) if success else None
    is_list = surrogate.fitted.features.description.is_list
    chosen = pool[_most_improving(utility(draws), utility(best_score)[0], len(pool), batch, weights, is_list)]

    reasons = [Reason(place) for place in places(candidates, space, chosen)]
    picks = filled(Picks(chosen, reasons), distinct, repeats, batch)
    picks = _with_forecast(picks, surrogate, samples, merit, to_beat)
    if success:
        picks = replace(picks, success=success.chances(samples.take(picks.positions)))
    readings = surrogate.fitted.scale.values(CALIBRATION.with_shared_error(draws))
    return Suggestion(picks, surrogate, stopping(surrogate, readings, merit, margin, ruled_out), is_best_ruled_out)


def _most_improving(
    draws: Vectors, best_worth: float, count: int, batch: int, weights: Floats | None, is_list: bool
) -> Ints:
    """Which of `count` contenders improve most on the best worth so far, and on the pending samples.

    The draws are of worths, with a column for each contender and then for each pending sample. `weights` are the
    shares of the draws in which each contender does not fail.
    """
    worths, worths_under_way = np.split(draws, [count], axis=1)
    floor = worths_under_way.max(axis=1, initial=best_worth)
    if weights is not None:
        worths = np.where(happens(weights, len(draws)), worths, worths.min())
    if is_list:
        worths, floor = _with_own_worths(worths, floor)
    return best_batch(worths, batch, floor)


def _with_own_worths(worths: Vectors, floor: Vectors) -> tuple[Vectors, Vectors]:
    """The draws and their floors, with one more for each candidate, in which it alone gains by its expected worth."""
    expected = worths.mean(axis=0)
    alone = np.diag(_OWN_WORTH * len(worths) * (expected - expected.min()))
    return np.vstack([worths, alone]), np.append(floor, np.zeros_like(expected))


def _to_beat(surrogate: Surrogate, merit: Merit, ruled_out: Collection[str]) -> tuple[float | None, bool]:
    """The merit of the best sample that can be used, or with none of any, and whether a ruled-out one is better."""
    best, usable = surrogate.best(merit), surrogate.best(merit, ruled_out)
    if best is None:
        return None, False
    of_all, of_usable = merit(surrogate.sample_values[[best, best if usable is None else usable]]).tolist()
    return of_usable, of_usable < of_all


def _with_forecast(picks: Picks, surrogate: Surrogate, samples: Samples, merit: Merit, to_beat: float | None) -> Picks:
    """The picks with their predictions, and their chances of a merit above `to_beat` where those can be told."""
    picked = samples.take(picks.positions)
    prediction = surrogate.predict(picked)
    reasons = picks.reasons
    if to_beat is not None and surrogate.fitted is not None:
        chances = CALIBRATION.of_picks(surrogate.chance(picked, lambda values: merit(values) > to_beat))
        reasons = [replace(reason, chance=float(chance)) for reason, chance in zip(reasons, chances, strict=True)]
    return replace(picks, reasons=reasons, predicted=prediction.predicted, uncertainty=prediction.uncertainty)
