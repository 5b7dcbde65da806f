"""A library's earlier versions, from before measurements were joined to it."""

from .errors import InputError, StoreError
from .manifest import Entry, Manifest, WorkspaceFiles

UNDOABLE = 10
"""The latest joins that can be undone. The source alone is kept too, however old."""


def set_aside(manifest: Manifest, key: str, successor: str) -> None:
    """Move a library's entry among its versions, to make way for the one with the digest `successor`."""
    entry = _taken_out(manifest, key)
    manifest["versions"][entry["file"]] = entry | {"library": key, "successor": successor}
    for file in list(_of(manifest, key))[1:-UNDOABLE]:
        del manifest["versions"][file]


def first(manifest: Manifest, key: str) -> Entry | None:
    """The library as its source gave it, if anything has been joined since."""
    return next((entry for entry in _of(manifest, key).values() if entry["digest"] == entry["origin"]), None)


def previous(files: WorkspaceFiles, manifest: Manifest, key: str) -> Entry:
    current, earlier = manifest["libraries"][key], list(_of(manifest, key).values())
    if not earlier or earlier[-1]["successor"] != current["digest"]:
        raise InputError(f'"{current["name"]}" has no joining of measurements that can be undone')
    if not files.intact(earlier[-1]):
        raise StoreError(f'the earlier version of "{current["name"]}" ({earlier[-1]["file"]}) is missing or damaged')
    return earlier[-1]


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
