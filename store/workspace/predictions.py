"""The latest predictions for each library and metric."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import pyarrow as pa

from compsieve.store.errors import NotFoundError
from compsieve.store.keys import short_key
from compsieve.store.model.fit import FitRecord
from compsieve.store.version import VERSION

from .history import now
from .manifest import Entry, Manifest, WorkspaceFiles
from .recording import Item
from .scores import Embedding
from .stored import Stored


def predictions_item(
    stored: Stored,
    others: Mapping[str, str],
    embedding: Embedding,
    phrase: str | None,
    fit: FitRecord,
    table: pa.Table,
) -> Item:
    """`others` holds the digest of each stored library that was learned from, under its name."""
    entry: Entry = {
        "library": stored.key,
        "metric": fit.metric,
        "unit": fit.unit,
        **asdict(embedding),
        "phrase": phrase,
        "digest": stored.digest,
        "others": dict(others),
        "version": VERSION,
    }
    return Item("predictions", short_key(stored.key, fit.metric), entry, table)


def replace_predictions(files: WorkspaceFiles, items: Sequence[Item]) -> None:
    """Put these in place of the earlier ones for the same library and metric. Equal ones are left alone."""
    changed = [item for item in items if not _is_recorded(files, item)]
    if not changed:
        return
    with files.editing() as manifest:
        for item in changed:
            if item.entry["library"] not in manifest["libraries"]:
                raise NotFoundError("the library was removed meanwhile")
            manifest["predictions"][item.key] = item.entry | {"created": now()} | files.write(item.key, item.table)


def is_outdated(manifest: Manifest, entry: Entry) -> bool:
    """Whether the readings that these predictions rest on have changed since, in their library or in another."""
    libraries = manifest["libraries"]
    if libraries.get(entry["library"], {}).get("digest") != entry["digest"]:
        return True
    digests = {library["name"]: library["digest"] for library in libraries.values()} if entry["others"] else {}
    return any(digests.get(name) != digest for name, digest in entry["others"].items())


def _is_recorded(files: WorkspaceFiles, item: Item) -> bool:
    old = files.manifest()["predictions"].get(item.key)
    if old is None or any(old[field] != value for field, value in item.entry.items()):
        return False
    table = files.read(old)
    return table is not None and bool(table.equals(item.table))
