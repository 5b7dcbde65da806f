"""Measurements that are typed beside their samples, and corrections of them."""

from collections.abc import Sequence

from compsieve.api.inputs.joining import check_tags
from compsieve.api.stores import Stores
from compsieve.store.joining.typed import TypedValue, with_typed
from compsieve.store.model.grid import STORED_GRID, Grid
from compsieve.store.wording import counted
from compsieve.store.workspace.recording import retry_if_changed


def enter(stores: Stores, library: str, metric: str, values: Sequence[TypedValue]) -> dict[str, str]:
    """Store typed values as one step, which `undo` takes back. Nothing is stored unless every one can be read."""
    # Another writer's step is no obstacle: each value's `was` tells whether it touched that sample.
    return retry_if_changed(lambda: _enter_once(stores, library, metric, values))


def _enter_once(stores: Stores, library: str, metric: str, values: Sequence[TypedValue]) -> dict[str, str]:
    stored = stores.project.open(library)
    if isinstance(stored.data, Grid):
        stored.data.check_size(STORED_GRID, "storing measurements")
    before = stored.data.library() if isinstance(stored.data, Grid) else stored.data
    after, metric = with_typed(before, metric, values)
    if after is before:
        return {"metric": metric, "summary": "The library had all of this already."}
    check_tags(stores.project, stored.key, before, after, "enter the values under another name")
    stores.project.record(stored.with_measurements(after))
    return {"metric": metric, "summary": f"Saved {metric} for {counted(len(values), 'sample')}."}
