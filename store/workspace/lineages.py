"""A library's ledger follows its samples when its file is read again, whether unchanged, edited or read otherwise.

Each form of the file is a library of its own, with its own screens. The forms that share a ledger are a lineage.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from compsieve.store.files.folder import DamageError
from compsieve.store.joining.edits import after_edit
from compsieve.store.joining.matches import NONE
from compsieve.store.joining.near_formulas import EQUAL_FRACTIONS
from compsieve.store.joining.same_samples import same_samples
from compsieve.store.model.composition import Ints, Mask
from compsieve.store.model.derived import dated, ledger_of, with_ledger
from compsieve.store.model.library import Library
from compsieve.store.model.measurements import Measurements, Status, Step, StepKind
from compsieve.store.model.readings import Kind
from compsieve.store.model.undoing import reunited
from compsieve.store.wording import option, some_rows

from .entries import Entry, Role, headers_with_role, lineage_of
from .manifest import WorkspaceFiles
from .recording import revisions
from .stored import Stored, displaced_name, is_named_after

Loader = Callable[[str], Stored]
_NAMED_FORMULAS = 5
_SEARCHED_FORMS = 20  # the latest ones, for samples that a file has had before


def continued(files: WorkspaceFiles, load: Loader, read: Stored) -> Stored:
    """A source as it was just `read`, with the ledger that the workspace has for its samples."""
    manifest = files.manifest()
    if not read.is_new:
        known = manifest["libraries"].get(read.key)
        if known is None or known.get("revision") == read.revision:
            return read
        return replace(load(read.key), name=read.name)

    forms = _forms_of(manifest["libraries"], read.name)
    key = next((key for key, entry in forms.items() if entry["origin"] == read.origin), None)
    result = replace(read, key=key or read.key, forms=revisions(manifest, read.name), as_read=read)
    if key is not None:
        result = _as_stored(load, result, forms[key])
    name_holder = next((other for other, entry in forms.items() if entry["name"] == read.name), None)
    has_other_forms = bool(forms.keys() - {result.key})
    if not isinstance(read.data, Library) or name_holder == result.key or not has_other_forms:
        return result

    result = _with_earlier_ledger(load, result, read.data, forms)
    if (
        name_holder is not None
        and forms[name_holder].get("joined")
        and _lineage(name_holder, forms) != result.first_key
    ):
        note = _stayed_behind(read.name, name_holder, "The earlier file had other samples, whose")
        apart = f"If this is another wafer, give it its own {option('name')}, and add the earlier file again."
        return replace(result, notes=(*result.notes, f"{note} {apart}"))
    return result


def last_serial_of(files: WorkspaceFiles, name: str) -> int:
    """The highest serial number that a sample has had in any form of the library of this name."""
    forms = _forms_of(files.manifest()["libraries"], name)
    return int(max((entry.get("last_serial", 0) for entry in forms.values()), default=0))


def _forms_of(libraries: dict[str, Entry], name: str) -> dict[str, Entry]:
    """The library of this name and those that had the name before, the latest first."""
    named = [(key, entry) for key, entry in libraries.items() if is_named_after(key, entry["name"], name)]
    named.sort(key=lambda item: (item[1]["name"] == name, item[1].get("turn", 0), item[1]["created"]), reverse=True)
    return dict(named)


def _lineage(key: str, forms: dict[str, Entry]) -> str:
    return lineage_of(key, forms[key])


def _as_stored(load: Loader, read: Stored, entry: Entry) -> Stored:
    """The stored state of a file that was read before. If that is damaged beyond repair, the file starts afresh."""
    if not entry.get("revision") and entry["digest"] == entry["origin"]:
        return read
    try:
        stored = load(read.key)
    except DamageError:
        if "revision" not in entry or not isinstance(read.data, Library):  # `verify` can still save earlier rounds
            raise
        fresh = with_ledger(read.data, ledger_of(read.data).extended(Step(StepKind.TYPED, read.source)))
        lost = f'The measurements that were joined to "{read.name}" are damaged: join them again.'
        return replace(read, data=fresh, revision=entry["revision"], notes=(lost,) if entry["joined"] else ())
    data = replace(stored.data, name=read.name) if isinstance(stored.data, Library) else stored.data
    return replace(read, data=data, digest=stored.digest, revision=stored.revision, lineage=stored.lineage)


def _with_earlier_ledger(load: Loader, own: Stored, cells: Library, forms: dict[str, Entry]) -> Stored:
    """`own` with the ledger of the latest form that it shares samples with. `cells` is its file as it was read."""
    others = [key for key in forms if key != own.key]
    if cells.has_joins:  # the copy of a stored library brings its own ledger
        return own
    if not cells.metrics and not any(_has_readings(forms[key]) for key in others):
        return own
    is_known = own.key in forms and any(_lineage(key, forms) == _lineage(own.key, forms) for key in others)
    assert isinstance(own.data, Library)
    lineage: str | None
    if is_known:
        lineage, serials = _lineage(own.key, forms), own.data.serial_numbers
    elif own.data.has_joins:
        return own
    else:
        lineage, serials = _find_lineage(load, cells, others[:_SEARCHED_FORMS], forms)

    members = [key for key in forms if _lineage(key, forms) == lineage]
    latest = next(_intact(load, members), None)
    if latest is None or latest[0] == own.key:
        return own
    key, old = latest
    ledger = dated(ledger_of(old), forms[key]["source"], forms[key]["created"])
    if is_known and own.data.measurements is not None:  # it may have been joined to while it was set aside
        ledger = reunited(ledger, own.data.measurements)
    is_unseen = serials == NONE
    if is_unseen.any():
        used = [ledger.entries.samples.max(initial=0), *(forms[key].get("last_serial", 0) for key in members)]
        last_serial = max(*used, old.serial_numbers.max(), serials.max())
        serials[is_unseen] = last_serial + 1 + np.arange(is_unseen.sum())

    library, notes = after_edit(ledger, old, cells, serials, own.source)
    notes += _absent_samples(ledger, old, library, key)
    notes += _changed_formulas(ledger, old, library)
    return replace(own, data=library, digest=library.digest, lineage=lineage, notes=(*own.notes, *notes))


def _find_lineage(
    load: Loader, cells: Library, keys: Sequence[str], forms: dict[str, Entry]
) -> tuple[str | None, Ints]:
    """The lineage that these samples belong to, and the serial numbers that its forms have for them."""
    lineage = None
    serials = np.full(len(cells), NONE)
    for key, form in _intact(load, keys):
        if lineage not in (None, _lineage(key, forms)):
            continue
        if lineage and np.isin(form.serial_numbers, serials).all():
            continue
        places = same_samples(form.as_in_file, cells)
        found = np.where(places >= 0, form.serial_numbers[places], NONE)
        is_new = (serials == NONE) & (places >= 0) & ~np.isin(found, serials)
        if is_new.any():
            lineage = _lineage(key, forms)
            serials = np.where(is_new, found, serials)
        if (serials != NONE).all():
            break
    return lineage, serials


def _intact(load: Loader, keys: Sequence[str]) -> Iterator[tuple[str, Library]]:
    """The libraries with these keys, less grids and damaged ones."""
    for key in keys:
        with suppress(DamageError):
            data = load(key).data
            if isinstance(data, Library):
                yield key, data


def _has_readings(entry: Entry) -> bool:
    return bool(entry.get("revision")) or bool(headers_with_role(entry, Role.METRIC))


def _has_joined_readings(ledger: Measurements, library: Library) -> Mask:
    is_joined = (ledger.statuses == Status.CURRENT) & ~ledger.typed & (ledger.entries.kinds != Kind.NOTE)
    return np.isin(library.serial_numbers, ledger.entries.samples[is_joined])


def _absent_samples(ledger: Measurements, old: Library, new: Library, key: str) -> list[str]:
    """A note on the old form's samples that have joined readings, and that the new form lacks."""
    is_absent = _has_joined_readings(ledger, old) & ~np.isin(old.serial_numbers, new.serial_numbers)
    if not is_absent.any():
        return []
    rows = some_rows(old.rows[is_absent])
    if old.formula_column:  # row numbers say little once a list is sorted anew
        formulas = old.columns[old.formula_column].filter(is_absent).to_pylist()
        rows += f", {_first_few(formulas)}"
    return [_stayed_behind(new.name, key, f"No sample here is clearly the earlier file's {rows}, whose")]


def _changed_formulas(ledger: Measurements, old: Library, new: Library) -> list[str]:
    """A note on the samples whose joined readings follow their id to another compound."""
    if not (old.formula_column and new.formula_column):
        return []
    measured = np.flatnonzero(_has_joined_readings(ledger, old))
    _, in_measured, in_new = np.intersect1d(old.serial_numbers[measured], new.serial_numbers, return_indices=True)
    before, after = old.take(measured[in_measured]), new.take(in_new)
    elements = sorted({*old.elements, *new.elements})
    distances = np.abs(before.fractions_under(elements) - after.fractions_under(elements)).max(axis=1)
    formulas = before.columns[old.formula_column].to_pylist(), after.columns[new.formula_column].to_pylist()
    changes = [
        f"row {row} ({was} is now {now})"
        for row, was, now, distance in sorted(zip(after.rows.tolist(), *formulas, distances, strict=True))
        if was != now and distance > EQUAL_FRACTIONS
    ]
    if not changes:
        return []
    return [
        f"The formula changed in {_first_few(changes)}, and the measurements now count for the new formula. If they "
        f"were of the old one, take them back with {option('remeasured', 'withdraw')}."
    ]


def _first_few(names: Sequence[str]) -> str:
    more = len(names) - _NAMED_FORMULAS
    return ", ".join(names[:_NAMED_FORMULAS]) + (f" and {more:,} more" if more > 0 else "")


def _stayed_behind(name: str, key: str, reason: str) -> str:
    earlier = displaced_name(key, name)
    return (
        f'{reason} joined measurements stay with "{earlier}". If they do belong here, bring their files once more. '
        f"Giving {option('measurements', earlier)} with {option('join')} id, position or order also joins them again."
    )
