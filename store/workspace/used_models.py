"""Which model a name stood for when the workspace last recorded a result with it."""

from .history import by_recency
from .manifest import WorkspaceFiles

_SECTIONS = ("scores", "screens", "predictions")


def last_fingerprint(files: WorkspaceFiles, name: str) -> str | None:
    """The fingerprint in the latest record that has this model's name, or None if there is none."""
    manifest = files.manifest()
    entries = {
        key: entry
        for section in _SECTIONS
        for key, entry in manifest[section].items()
        if entry.get("model") == name and entry.get("fingerprint")
    }
    fingerprints = [entry["fingerprint"] for entry in by_recency(files, entries).values()]
    return fingerprints[-1] if fingerprints else None
