"""`add`: store libraries, or join measurements to one."""

from collections.abc import Sequence
from dataclasses import dataclass

from compsieve.api.inputs.candidates import all_samples
from compsieve.api.inputs.diverged import crossings_left_behind
from compsieve.api.inputs.following import update_crossings
from compsieve.api.inputs.sources import Opened, Source, open_source
from compsieve.api.notes import tell
from compsieve.api.requests.choosing import SourceRequest
from compsieve.api.requests.keywords import taking
from compsieve.api.stores import Stores
from compsieve.store.model.library import Library
from compsieve.store.reading.options import LeftOut
from compsieve.store.workspace.recording import retry_if_changed


@dataclass(frozen=True, repr=False)
class Added:
    library: str
    samples: int
    elements: tuple[str, ...]
    metrics: tuple[str, ...]
    summary: str
    """What was read."""
    notes: tuple[str, ...]
    left_out: tuple[LeftOut, ...]

    def __repr__(self) -> str:
        return f'{self.summary}\nThe library is "{self.library}".'


@taking(SourceRequest)
def add(stores: Stores, source: Source, *, request: SourceRequest) -> Added:
    """Store a library, or join measurements to a stored one.

    Adding the same data again changes nothing. Different data under a name in use renames the old library to
    `name@hash`, and its screens follow it. Joining measurements to a stored library renames nothing.
    """
    return add_all(stores, [source], request)[0]


def add_all(stores: Stores, sources: Sequence[Source], request: SourceRequest) -> list[Added]:
    """Add several sources. Nothing is stored before every one has been read without an error."""

    def attempt() -> list[Added]:
        opened = [open_source(stores.project, source, request) for source in sources]
        return [_store(stores, one) for one in opened]

    return retry_if_changed(attempt)  # which joins these measurements to what the other writer stored


def _store(stores: Stores, opened: Opened) -> Added:
    stored = opened.stored
    notes = opened.warnings + tuple(stores.project.record(stored, samples=all_samples(stored)))
    notes += tuple(update_crossings(stores.project, stored))
    if stored.has_new_steps:
        notes += tuple(crossings_left_behind(stores.project, stored))
    tell(opened.summary, notes)
    metrics = stored.data.metrics if isinstance(stored.data, Library) else ()
    return Added(stored.name, stored.size, stored.data.elements, metrics, opened.summary, notes, opened.left_out)
