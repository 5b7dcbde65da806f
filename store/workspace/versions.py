"""A library's earlier versions, from before measurements were joined to it."""

from .manifest import Entry, Manifest, WorkspaceFiles

UNDOABLE = 10
"""The latest joins that can be undone. The source alone is kept too, however old."""


def set_aside(manifest: Manifest, key: str, successor: str) -> None:
    """Move a library's entry among its versions, to make way for the one with the digest `successor`."""
    entry = _taken_out(manifest, key)
    manifest["versions"][entry["file"]] = entry | {"library": key, "successor": successor}
    for file in list(_of(manifest, key))[1:-UNDOABLE]:
        del manifest["versions"][file]


def intact(files: WorkspaceFiles, key: str) -> list[Entry]:
    """Oldest first."""
    return [entry for entry in _of(files.manifest(), key).values() if files.intact(entry)]


def previous(files: WorkspaceFiles, key: str) -> Entry | None:
    """The version that `undo` would bring back, if it is kept and intact."""
    digest = files.manifest()["libraries"][key]["digest"]
    return next((entry for entry in intact(files, key)[-1:] if entry["successor"] == digest), None)


def forget(manifest: Manifest, key: str) -> None:
    """Drop a library's entry with all of its versions."""
    _taken_out(manifest, key)
    for file in _of(manifest, key):
        del manifest["versions"][file]


def restore(manifest: Manifest, key: str, version: Entry) -> None:
    name = _taken_out(manifest, key)["name"]
    entry = manifest["versions"].pop(version["file"]) | {"name": name}
    manifest["libraries"][key] = {
        field: value for field, value in entry.items() if field not in ("library", "successor")
    }


def _of(manifest: Manifest, key: str) -> dict[str, Entry]:
    """Oldest first."""
    return {file: entry for file, entry in manifest["versions"].items() if entry["library"] == key}


def _taken_out(manifest: Manifest, key: str) -> Entry:
    """The library's entry. The evaluations that rest on its values go too."""
    screens = {screen for screen, entry in manifest["screens"].items() if entry["library"] == key}
    manifest["evaluations"] = {k: e for k, e in manifest["evaluations"].items() if e["screen"] not in screens}
    return manifest["libraries"].pop(key)
