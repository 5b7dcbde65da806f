"""A first batch that leans on other libraries, while this one's own readings say nothing yet."""

import numpy as np

from compsieve.query.surrogate.model import Fitted, Merit, Surrogate
from compsieve.query.surrogate.observations import Samples
from compsieve.store.model.composition import Floats, Vectors

from .candidates import Candidates, Space, open_samples
from .contenders import contenders
from .coverage import covering_batch
from .first_batch import SHORTLIST, best_of, shortlist, simulator_of
from .improvement import Utility
from .picks import Picks, filled

_RELATED = 0.8  # the chance that the other libraries tell of this one, since the user chose them
_SLOPE = 4.0  # the mean slope along their maps, beside 1 for all that a first batch expects without them
_CONTENDERS = 256


def borrowed_batch(candidates: Candidates, surrogate: Surrogate, merit: Merit, batch: int, taken: Samples) -> Picks:
    """The batch whose best is best over simulated properties, of which most follow one of the other libraries.

    The rest are those of any first batch, so an unrelated library costs only a few picks.
    """
    if not surrogate.sources:
        return covering_batch(candidates, batch, taken)
    samples = candidates.samples
    distinct, repeats = open_samples(candidates, taken)
    space = Space.of(candidates, distinct, taken.fractions)
    pool = shortlist(candidates, space, distinct)
    if len(pool) < len(distinct):
        for source in surrogate.sources.values():
            promising = contenders(samples, space, distinct, source, Utility.of(source, merit), _CONTENDERS)
            pool = np.append(pool, promising[~np.isin(promising, pool)])

    judged = samples.take(pool).followed_by(taken.take(slice(SHORTLIST)))
    compositions = space.compositions(judged.fractions)
    simulated = simulator_of(candidates, space).landscapes(compositions)
    _lean(simulated, surrogate, merit, judged)
    return filled(best_of(candidates, space, pool, compositions, simulated, batch), distinct, repeats, batch)


def _lean(simulated: Vectors, surrogate: Surrogate, merit: Merit, samples: Samples) -> None:
    """Add to each simulated property a mix of the other libraries' maps, weighed by how much each can tell."""
    sources = list(surrogate.sources.values())
    maps = np.array([_standard_map(source, merit, surrogate.library, samples) for source in sources])
    insights = np.array([source.insight(surrogate.library) for source in sources])
    random = np.random.default_rng(11)
    mixes = random.dirichlet(np.ones(len(sources)), len(simulated)) * np.sqrt(insights)
    trends = mixes @ maps
    trends /= np.maximum(trends.std(axis=1, keepdims=True), 1e-9)
    is_related = random.uniform(size=len(simulated)) < _RELATED
    slopes = (is_related * random.exponential(_SLOPE * insights.max() ** 0.25, len(simulated)))[:, None]
    simulated[:] = (simulated + slopes * trends) / np.sqrt(1 + slopes**2)


def _standard_map(source: Fitted, merit: Merit, library: Samples, samples: Samples) -> Floats:
    """The worth that a source predicts for these samples, in standard deviations over the library."""
    utility = Utility.of(source, merit)
    over_library = utility(source.centres(library))
    return (utility(source.centres(samples)) - over_library.mean()) / max(float(over_library.std()), 0.01)
