"""The query layer's refusals, as messages."""

from collections.abc import Iterator
from contextlib import contextmanager

from compsieve.query import refusals
from compsieve.store.errors import InputError, LimitError


@contextmanager
def worded_refusals(size_name: str = "batch") -> Iterator[None]:
    """Turns a refusal within the block into an error for the user. `size_name` is their word for a batch's size."""
    try:
        yield
    except refusals.RefusalError as refusal:
        raise _worded(refusal, size_name) from refusal


def _worded(refusal: refusals.RefusalError, size_name: str) -> InputError:
    match refusal:
        case refusals.BatchSizeError(available=0):
            return InputError("no candidate is left: every composition is measured, pending, failed or faint")
        case refusals.BatchSizeError(asked, available):
            return InputError(
                f"the {size_name} must be between 1 and the {available:,} candidates that are left, not {asked:,}"
            )
        case refusals.LargeFrontError(limit):
            return LimitError(
                f"a front holds more than the limit of {limit:,} compositions, as happens when the model hardly "
                "tells the concepts or the elements apart: use other concepts, another model or a coarser step"
            )
        case refusals.SystemSizeError(palette, elements, size):
            return InputError(f"a system from {palette} can have 2 to {elements} elements, not {size}")
        case refusals.ManySystemsError(elements, size, systems, limit):
            return LimitError(
                f"{elements} elements make {systems:,} systems of {size}, and the limit is {limit:,}: "
                "use fewer elements, or require some"
            )
        case refusals.FewSystemsError(asked, available):
            return InputError(f"the batch must be between 1 and the {available:,} systems that are left, not {asked:,}")
        case refusals.FineStepError(compositions, limit):
            return LimitError(
                f"a system has {compositions:,} compositions, and the limit is {limit:,}: use a coarser step"
            )
        case refusals.LargeSystemFrontsError(limit):
            return LimitError(
                f"the systems' fronts hold more than the limit of {limit:,} compositions: "
                "use a coarser step or fewer elements"
            )
    return InputError("a vector is zero or a similarity is not a finite number, so the front is undefined")
