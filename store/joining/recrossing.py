"""A crossed library after its original's file was edited."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from compsieve.store.model.derived import with_ledger
from compsieve.store.model.library import Library
from compsieve.store.model.variables import crossed, is_crossed_with, result_columns, variable_of

from .matches import NONE
from .same_samples import same_samples


def recrossed(
    crossing: Library, original: Library, earlier_forms: Iterable[Library], last_serial: int
) -> Library | None:
    """The crossing with the samples and compositions that the original has now, and with its own readings.

    Its samples keep their rows, so that a batch in the lab still fits. One that is back has its readings again, and
    new ones get serial numbers after `last_serial`. None if nothing would change, or if the original now holds other
    samples altogether.
    """
    old = crossing.as_in_file
    added = [header for header in crossing.process if header not in original.process]
    if not added or not all(is_crossed_with(crossing, header) for header in added):
        return None
    new = crossed(_without_results(original.as_in_file), [variable_of(crossing, header) for header in added])
    places = same_samples(old, new)
    kept = np.count_nonzero(places != NONE)
    is_unchanged = kept == len(old) == len(new) and np.array_equal(new.fractions, old.fractions[places])
    if is_unchanged or 2 * kept <= len(old):
        return None

    order = np.argsort(np.where(places == NONE, len(old), places), kind="stable")
    new, places = new.take(order), places[order]
    earlier, further = places[:kept], np.arange(1, len(new) - kept + 1)
    typed = {name: old.columns[name].take(pa.array(places, mask=places == NONE)) for name in result_columns(old)}
    new = replace(
        new,
        name=crossing.name,
        rows=np.concatenate([crossing.rows[earlier], crossing.rows[-1] + further]),
        columns={**new.columns, **typed},
        metrics=old.metrics,
        units=old.units,
    )
    if crossing.measurements is None:
        return new
    last_serial = max(last_serial, len(crossing.positions_of_serials) - 1)
    serials = np.concatenate([crossing.serial_numbers[earlier], last_serial + further])
    for form in earlier_forms if len(further) else ():
        places = same_samples(form.as_in_file, new)
        is_back = (places != NONE) & (serials > last_serial) & ~np.isin(form.serial_numbers[places], serials)
        serials[is_back] = form.serial_numbers[places[is_back]]
    return with_ledger(new, crossing.measurements, serials)


def _without_results(library: Library) -> Library:
    results = result_columns(library)
    columns = {name: column for name, column in library.columns.items() if name not in results}
    return replace(library, columns=columns, metrics=())
