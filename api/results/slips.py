"""A reading that the model believes, but that its owner should look at again."""

import numpy as np

from compsieve.api.inputs.evidence import Evidence
from compsieve.query.batches.measured import Learning
from compsieve.query.surrogate.model import Surrogate
from compsieve.query.surrogate.observations import OWN
from compsieve.query.surrogate.wild import outstanding

from .fit_wording import quantity


def possible_slip(evidence: Evidence, surrogate: Surrogate) -> list[str]:
    """A note on a reading of the library's own that dwarfs the others, unless it is called wild already."""
    own = np.flatnonzero(surrogate.observations.sources == OWN)
    place = outstanding(surrogate.observations.values[own])
    if place is None or own[place] in surrogate.wild:
        return []
    library, sample = Learning(evidence.measured).reading_at(own[place])
    value = quantity(surrogate.observations.values[own[place]], evidence.unit)
    return [
        f"{value} ({library.label(sample)}) is several times any other {evidence.metric}. It is taken as real, so "
        "check its decimal point and its unit."
    ]
