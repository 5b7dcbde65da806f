"""`undo` and `redo`: take the last joined measurements back, and reverse that."""

from collections.abc import Callable

from compsieve.api.inputs.joining import check_tags
from compsieve.api.inputs.library_names import by_name
from compsieve.api.stores import Stores
from compsieve.store.errors import InputError
from compsieve.store.model.derived import changed_measurements, with_ledger
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Measurements
from compsieve.store.model.undoing import redone, undone
from compsieve.store.wording import option, some_rows


def undo(stores: Stores, library: str) -> str:
    """Take back the last command that joined measurements to a library, and say what that changed.

    Its readings stay in the ledger, so `redo` can bring them back.
    """
    changes = _step(stores, library, undone, "no joining of measurements that can be undone")
    return f'"{library}" is as it was before measurements were last joined to it.{changes}'


def redo(stores: Stores, library: str) -> str:
    """Reverse the last `undo`, as long as no measurements were joined since, and say what that changed."""
    changes = _step(stores, library, redone, "nothing to redo, which works only until measurements are joined again")
    return f'"{library}" is as it was before the last undo.{changes}'


def _step(stores: Stores, name: str, step: Callable[[Measurements], Measurements | None], lack: str) -> str:
    """Store a further step of a library's ledger. Returns a sentence for each metric it changes, or else on notes."""
    project = stores.project
    stored = project.open(name) if project.key_of(name) else by_name(project, name, purpose="join")
    before = stored.data
    ledger = step(before.measurements) if isinstance(before, Library) and before.measurements else None
    if ledger is None or not isinstance(before, Library):
        raise InputError(f'"{stored.name}" has {lack}')
    after = with_ledger(before, ledger)
    check_tags(project, stored.key, before, after, f"add the library's file under another {option('name')} instead")
    project.record(stored.with_measurements(after))
    changed = changed_measurements(before, after)
    metrics = [column for column in changed if column in (*before.metrics, *after.metrics)]
    if metrics:
        return "".join(f" {metric} changed in {some_rows(changed[metric])}." for metric in metrics)
    return "".join(f' The notes under "{column}" changed in {some_rows(rows)}.' for column, rows in changed.items())
