"""The entries and files that hold one library.

`libraries` has its samples with the columns that are shown. A library that has a ledger also has `ledgers`, and
`sources` for its own file's cells; the first follows from these two. Once measurements were joined, they exist nowhere
else, so `spares` holds a second copy of both.
"""

from collections.abc import Callable

import pyarrow as pa

from compsieve.store.model.derived import dated, with_ledger
from compsieve.store.model.library import Library

from . import ledger_file, library_file
from .entries import Entry, Manifest

Reader = Callable[[Entry], pa.Table | None]
Writer = Callable[[str, pa.Table], Entry]

SPARED = ("sources", "ledgers")


def spare_key(section: str, key: str) -> str:
    return f"{section} {key}"


def put(
    manifest: Manifest, key: str, entry: Entry, library: Library, write: Writer, keeps_source: bool = False
) -> None:
    """Enter a library that has a ledger, in place of what its key had. `entry` has its name, digests and time."""
    assert library.measurements is not None and library.source is not None
    shown = library_file.describe(library) | write(key, library_file.to_table(library))
    last_serial = int(library.serial_numbers.max())
    state = {"revision": revision_of(library), "joined": library.has_joins, "last_serial": last_serial}
    manifest["libraries"][key] = entry | shown | state

    ledger = dated(library.measurements, entry["source"], entry["created"])
    cells = library_file.to_table(library.source).append_column("serial", [library.serial_numbers])
    parts = {
        "sources": (library_file.describe(library.source), cells),
        "ledgers": (ledger_file.describe(ledger), ledger_file.to_table(ledger, library)),
    }
    for section, (described, table) in parts.items():
        spare = spare_key(section, key)
        is_kept = keeps_source and section == "sources"
        if not is_kept:
            manifest[section][key] = {"library": key, **described, **write(key, table)}
        if not library.has_joins:
            manifest["spares"].pop(spare, None)
        elif not (is_kept and spare in manifest["spares"]):
            manifest["spares"][spare] = {"library": key, **write(key, table)}


def get(manifest: Manifest, key: str, read: Reader) -> Library | None:
    """The library, or None if a file that it needs is damaged and has no spare."""
    entry = manifest["libraries"][key]
    if key not in manifest["ledgers"]:
        table = read(entry)
        return None if table is None else library_file.from_table(entry, table)
    cells = _read_or_spare(manifest, "sources", key, read)
    entries = _read_or_spare(manifest, "ledgers", key, read)
    if cells is None or entries is None:
        return None
    source = library_file.from_table(manifest["sources"][key] | {"name": entry["name"]}, cells)
    return with_ledger(source, ledger_file.from_table(manifest["ledgers"][key], entries), cells["serial"].to_numpy())


def _read_or_spare(manifest: Manifest, section: str, key: str, read: Reader) -> pa.Table | None:
    table = read(manifest[section][key])
    spare = manifest["spares"].get(spare_key(section, key))
    return read(spare) if table is None and spare else table


def revision_of(library: Library) -> str | None:
    """What changes with every step of a library's ledger."""
    return library.measurements.steps[-1].id if library.measurements else None
