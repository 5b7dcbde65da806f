"""A model's record in the cache, and the part of it that may travel to another."""

import os
import re
from typing import Any

from compsieve.indexer.encoders.element_tables.table import ElementTable
from compsieve.store.cache.model_record import Backend, ModelRecord
from compsieve.store.cache.vectors import VectorCache
from compsieve.store.errors import NotFoundError

_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{40}")
_HUB_SETTINGS = {"revision": str, "pooling": str, "instruction": str, "max_length": int, "precision": str}


def cached_record(cache: VectorCache, name: str) -> ModelRecord:
    """The record of a name or path that the cache knows. Unlike resolving, this never looks further."""
    record = cache.model(name) or cache.model(os.path.realpath(os.path.expanduser(name)))  # noqa: PTH111
    if record is None:
        known = ", ".join(record.name for record in cache.models()) or "none"
        raise NotFoundError(f'the cache has no model "{name}" (it has: {known})')
    return record


def shape_in_record(record: ModelRecord) -> tuple[int, int]:
    """The number and the length of the vectors that a record itself holds, as only an element table's does."""
    if record.backend != Backend.ELEMENT_TABLE:
        return 0, 0
    table = ElementTable.from_identity(record.identity)
    return len(table.elements), len(table.names)


def hub_id(record: ModelRecord) -> str:
    """The repository of a transformer that is pinned to a commit on the hub. Empty for any other model."""
    repository = str(record.identity.get("repository", ""))
    revision = str(record.identity.get("revision", ""))
    is_on_hub = record.backend == Backend.TRANSFORMER and _COMMIT.fullmatch(revision) and _HUB_ID.fullmatch(repository)
    return repository if is_on_hub else ""


def hub_settings(record: ModelRecord) -> dict[str, Any]:
    """The settings that may travel. Those of a remote model name the variable that holds a key, and never do."""
    given = record.settings if hub_id(record) else {}
    return {name: given[name] for name, kind in _HUB_SETTINGS.items() if isinstance(given.get(name), kind)}
