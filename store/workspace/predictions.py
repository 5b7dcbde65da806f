"""The latest predictions for each library and metric."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from compsieve.store.errors import NotFoundError
from compsieve.store.keys import canonical, short_key
from compsieve.store.model.fit import FitRecord
from compsieve.store.version import VERSION

from .entries import Entry, Manifest
from .history import by_recency, make_latest, now
from .manifest import WorkspaceFiles
from .recording import Item
from .stored import Stored


@dataclass(frozen=True)
class PredictionRecord:
    library: str
    """Its key."""
    metric: str
    options: dict[str, Any]
    """The keywords of `predict` that shaped it."""
    created: str
    fingerprint: str | None
    """The model's, if it was recorded. The name in `options` may have passed to another model since."""


def prediction_records(files: WorkspaceFiles) -> list[PredictionRecord]:
    """All of them, with the latest last."""
    entries = by_recency(files, files.manifest()["predictions"]).values()
    return [
        PredictionRecord(
            one["library"], one["metric"], json.loads(one["options"]), one["created"], one.get("fingerprint")
        )
        for one in entries
    ]


def latest_prediction(files: WorkspaceFiles, library: str, metric: str | None = None) -> PredictionRecord | None:
    """The latest for the library with this key: of the metric with this header, or of any."""
    records = [one for one in prediction_records(files) if one.library == library and metric in (None, one.metric)]
    return records[-1] if records else None


def predictions_item(
    stored: Stored,
    others: Mapping[str, str],
    options: Mapping[str, Any],
    fingerprint: str,
    fit: FitRecord,
    table: pa.Table,
) -> Item:
    """Predictions, ready to be recorded. `others` has the digest of each stored library learned from, by name."""
    entry: Entry = {
        "library": stored.key,
        "metric": fit.metric,
        "unit": fit.unit,
        "model": options["model"],
        "fingerprint": fingerprint,
        "phrase": options.get("for_metric"),
        "options": canonical(options),
        "digest": stored.digest,
        "others": dict(others),
        "version": VERSION,
    }
    return Item("predictions", short_key(stored.key, fit.metric), entry, table)


def replace_predictions(files: WorkspaceFiles, items: Sequence[Item]) -> None:
    """Put these in place of the earlier ones for the same library and metric. Equal ones are left alone."""
    changed = [item for item in items if not _is_recorded(files, item)]
    if changed:
        with files.editing() as manifest:
            for item in changed:
                _put(files, manifest, item)
    make_latest(files, files.manifest(), [(item.section, item.key) for item in items[:1]])


def is_outdated(manifest: Manifest, entry: Entry) -> bool:
    """Whether the readings that these predictions rest on have changed since, in their library or in another."""
    libraries = manifest["libraries"]
    if libraries.get(entry["library"], {}).get("digest") != entry["digest"]:
        return True
    digests = {library["name"]: library["digest"] for library in libraries.values()} if entry["others"] else {}
    return any(digests.get(name) != digest for name, digest in entry["others"].items())


def _put(files: WorkspaceFiles, manifest: Manifest, item: Item) -> None:
    if item.entry["library"] not in manifest["libraries"]:
        raise NotFoundError("the library was removed meanwhile")
    manifest["predictions"][item.key] = item.entry | {"created": now()} | files.write(item.key, item.table)


def _is_recorded(files: WorkspaceFiles, item: Item) -> bool:
    old = files.manifest()["predictions"].get(item.key)
    if old is None or any(old.get(field) != value for field, value in item.entry.items()):
        return False
    table = files.read(old)
    return table is not None and bool(table.equals(item.table))
