"""The decimal mark that was given for a library's file, which holds when that file is read again."""

from dataclasses import dataclass

from .entries import Entry, Manifest
from .manifest import WorkspaceFiles

_SECTION = "decimal_marks"


@dataclass(frozen=True)
class DecimalMark:
    name: str
    """That the file was read under. What is stored has another if it was then crossed with process variables."""
    file: str
    mark: str


def remembered_mark(files: WorkspaceFiles, name: str, file: str) -> str | None:
    """The mark that this file last had when it was read under this name."""
    entry = files.manifest()[_SECTION].get(name)
    return entry["mark"] if entry and entry["source"] == file else None


def lacks(manifest: Manifest, key: str, decimal: DecimalMark | None) -> bool:
    return decimal is not None and manifest[_SECTION].get(decimal.name) != _entry(key, decimal)


def put(manifest: Manifest, key: str, decimal: DecimalMark) -> None:
    """Remember a mark for as long as the library with this key is stored."""
    manifest[_SECTION][decimal.name] = _entry(key, decimal)


def _entry(key: str, decimal: DecimalMark) -> Entry:
    return {"library": key, "source": decimal.file, "mark": decimal.mark}
