"""The models and concepts that `index` has covered in a workspace, which may have no library to hold scores.

They have a file of their own, whose loss costs only that `index` must run again before the cache is exported.
"""

from collections.abc import Iterable
from contextlib import suppress

from compsieve.store.errors import StoreError

from .manifest import WorkspaceFiles

_FILE = "indexed.json"


def indexed_concepts(files: WorkspaceFiles) -> dict[str, list[str]]:
    """The concepts that were indexed, by the model's fingerprint."""
    return files.read_optional(_FILE)


def note_indexed(files: WorkspaceFiles, fingerprint: str, concepts: Iterable[str]) -> None:
    """Record that a model's elements and these concepts were indexed."""
    with suppress(StoreError), files.folder.lock("indexed"):  # a read-only workspace can still fill the cache
        indexed = indexed_concepts(files)
        indexed[fingerprint] = sorted({*indexed.get(fingerprint, []), *concepts})
        files.folder.write_json(_FILE, indexed)
