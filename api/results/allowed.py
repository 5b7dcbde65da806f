"""Which samples a batch's limits on the composition allow, and those limits in words."""

from compsieve.api.inputs.sample_filters import SampleFilter
from compsieve.store.model.composition import Mask
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.library import Library

_NAMED_ELEMENTS = 4


def are_allowed(library: Library, constraints: Constraints) -> Mask:
    """Which samples meet the constraints. These may name elements that the library lacks, as after an edit."""
    return SampleFilter(constraints, (), ()).passes(library)


def only_ruled_out(constraints: Constraints) -> Constraints:
    """Just the absences. A sample with such an element cannot be used, unlike one outside a region being searched."""
    return Constraints().without(constraints.absent)


def allowed_in_words(constraints: Constraints) -> str:
    """What follows "the best", such as `without Cd or Pb`. Empty if every sample is allowed."""
    if not constraints:
        return ""
    if constraints != only_ruled_out(constraints):
        return "within the composition's limits"
    *others, last = sorted(constraints.absent)
    if len(others) >= _NAMED_ELEMENTS:
        return "without the ruled-out elements"
    return f"without {', '.join(others)} or {last}" if others else f"without {last}"
