"""The order in which results were last asked for.

An identical result is recorded once, so asking for it again leaves the manifest as it is. The time goes to a file of
its own, whose loss costs only the order.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from .errors import StoreError
from .manifest import Entry, WorkspaceFiles

_FILE = "repeated.json"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def by_recency(files: WorkspaceFiles, section: str) -> dict[str, Entry]:
    """A section of the manifest, with the latest entry last."""
    times, entries = _times(files), files.manifest()[section].items()
    return dict(sorted(entries, key=lambda item: max(item[1]["created"], times.get(item[0], ""))))


def make_latest(files: WorkspaceFiles, section: str, key: str) -> None:
    if list(by_recency(files, section))[-1:] == [key]:
        return
    sections = files.manifest().values()
    times = {other: time for other, time in _times(files).items() if any(other in entries for entries in sections)}
    with suppress(StoreError):  # a read-only workspace still repeats its results
        files.folder.write_json(_FILE, times | {key: now()})


@contextmanager
def keeping_order(files: WorkspaceFiles) -> Iterator[None]:
    """For results that are derived again without anyone asking for them."""
    before = _times(files)
    try:
        yield
    finally:
        if _times(files) != before:
            files.folder.write_json(_FILE, before)


def _times(files: WorkspaceFiles) -> dict[str, Any]:
    with suppress(StoreError):
        return files.folder.read_json(_FILE) or {}
    return {}
