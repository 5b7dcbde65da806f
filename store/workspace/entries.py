"""The manifest as it is held in memory, and what its entries of libraries say."""

from enum import StrEnum
from typing import Any

Entry = dict[str, Any]
"""JSON. `library` and `screen` hold the keys of the entries that own it; `file`, `bytes` and `crc32` its data."""
Manifest = dict[str, dict[str, Entry]]
"""Section, then key. Treat one that was read as frozen."""


class Role(StrEnum):
    """What one of a library's columns is for."""

    METRIC = "metric"
    PROCESS = "process"
    ID = "id"
    FORMULA = "formula"
    X = "x"
    Y = "y"
    OTHER = "other"


def headers_with_role(library: Entry, role: Role) -> tuple[str, ...]:
    return tuple(column["name"] for column in library["columns"] if column["role"] == role)


def lineage_of(key: str, library: Entry) -> str:
    """The key of the first form of a library's file that it shares a ledger with, which may be its own."""
    return str(library.get("lineage") or key)
