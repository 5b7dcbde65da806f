"""The manifest as typed Arrow tables and lists of data files, for SQL."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Self

import pyarrow as pa

from compsieve.store.errors import StoreError

from .entries import Entry, Manifest, Role, headers_with_role
from .manifest import WorkspaceFiles
from .predictions import is_outdated

_TEXT, _TEXTS, _COUNT, _NUMBER = pa.string(), pa.list_(pa.string()), pa.int64(), pa.float64()
_METHOD = dict.fromkeys(["model", "fingerprint", "mode", "options"], _TEXT)
_RECORDED = {"version": _TEXT, "created": pa.timestamp("us")}
_OBJECTIVE = dict.fromkeys(["metric", "goal", "unit"], _TEXT)
_MEASURED = {"measured": _COUNT, "measured_selected": _COUNT}
_BEST = {"best": _NUMBER, "best_selected": _NUMBER, "best_selected_rank": _COUNT}
_ERRORS = dict.fromkeys(
    ["error_abs", "error_pct", "chance_error_abs", "chance_error_pct", "chance_probability", "iqr_narrowing_pct"],
    _NUMBER,
)

# fmt: off
ENTRY_COLUMNS: dict[str, dict[str, pa.DataType]] = {
    "libraries": {
        "name": _TEXT, "samples": _COUNT, "rows": _COUNT, "elements": _TEXTS, "metrics": _TEXTS,
        "divisions": pa.int32(), "digest": _TEXT, "source": _TEXT, "created": pa.timestamp("us"), "revision": _TEXT,
    },
    "scores": {"library": _TEXT, **_METHOD, "concept": _TEXT},
    "literature_scores": dict.fromkeys(["library", "phrase", "literature", "fingerprint"], _TEXT),
    "prompts": {"library": _TEXT, "model": _TEXT, "options": _TEXT},
    "screens": {
        "library": _TEXT, **_METHOD, "concepts": _TEXTS, "method": _TEXT, "parameters": _TEXT,
        "candidates": _COUNT, "rows": _COUNT, **_RECORDED,
    },
    "evaluations": {"screen": _TEXT, **_OBJECTIVE, **_MEASURED, "retained_pct": _NUMBER, **_BEST, **_ERRORS},
    "predictions": {
        **dict.fromkeys(["library", "metric", "unit", "model", "phrase"], _TEXT), "outdated": pa.bool_(), **_RECORDED,
    },
    "system_batches": {**dict.fromkeys(["library", "phrase"], _TEXT), **_OBJECTIVE, **_RECORDED},
    "studies": {"study": _TEXT, "library": _TEXT, **_RECORDED},
}
"""For each section of the manifest that SQL sees: the fields of its entries."""

FILE_COLUMNS: dict[str, dict[str, pa.DataType]] = {
    # A column of each kind, so that the views' patterns always match one. `file_schema` adds the other elements.
    "libraries": {"row": _COUNT, "n0": _NUMBER, "t0": _TEXT},
    "ledgers": {
        "number": _COUNT, "reading": _COUNT, "row": _COUNT, "value": _NUMBER, "error": _NUMBER,
        **dict.fromkeys(["metric", "kind", "unit", "conditions", "status", "action", "file", "time"], _TEXT),
    },
    "scores": {"row": _COUNT, "similarity": _NUMBER},
    "literature_scores": {"row": _COUNT, "literature_score": _NUMBER, "literature_papers": _COUNT},
    "prompts": {"row": _COUNT, "text": _TEXT},
    "screens": {
        "row": _COUNT, "front": _TEXT, "similarity_a": _NUMBER, "similarity_b": _NUMBER, "rank": _COUNT,
        "reason": _TEXT, "confidence": _NUMBER, "predicted": _NUMBER, "uncertainty": _NUMBER,
        "low": _NUMBER, "high": _NUMBER,
    },
    "system_batches": {
        "rank": _COUNT, "expected_best": _NUMBER, **dict.fromkeys(["system", "aim", "region", "reason"], _TEXT),
    },
    "predictions": {
        "row": _COUNT, **dict.fromkeys(["predicted", "uncertainty", "low", "high", "measured"], _NUMBER),
        "extrapolates": pa.bool_(),
    },
    "trade_offs": {
        "point": _COUNT, "row": _COUNT, "role": _TEXT, **_OBJECTIVE,
        **dict.fromkeys(["value", "uncertainty", "low", "high", "chance_within"], _NUMBER), "on_front": pa.bool_(),
    },
    "systems": {"system": _TEXT, "row": _COUNT, "front": _TEXT},
    "studies": {
        **_OBJECTIVE, **_METHOD, "origin": _TEXT, "chosen_for": _TEXT, "seed": _COUNT,
        "concept_a": _TEXT, "concept_b": _TEXT, "candidates": _COUNT, "selected": _COUNT, "retained_pct": _NUMBER,
        **_MEASURED, **_BEST, **_ERRORS, "position": _COUNT,
        **dict.fromkeys(["trial", "method", "held_out"], _TEXT), "as_good_as_best": pa.bool_(),
        "least_error_abs": _NUMBER, "most_error_abs": _NUMBER,
    },
}
"""For each section whose Parquet files SQL reads: their columns, after `entry`."""
# fmt: on

_HEADERS = pa.schema(dict.fromkeys(["entry", "library", "slot", "name", "role", "unit"], _TEXT))


@dataclass(frozen=True, eq=False)
class Catalog:
    """What a workspace held at one moment, or the part of it that belongs to some of its libraries."""

    _files: WorkspaceFiles
    _manifest: Manifest

    @classmethod
    def of(cls, files: WorkspaceFiles) -> Self:
        return cls(files, files.manifest())

    def is_current(self) -> bool:
        """For a whole catalog: whether nothing has been recorded or removed since."""
        return self._files.manifest() is self._manifest

    def only(self, library_names: Collection[str], screens: Collection[str]) -> "Catalog":
        """The part that belongs to the libraries with these names, and to the libraries of these screens."""
        keys = {self._keys_by_name.get(name) for name in library_names}
        keys |= {self._manifest["screens"].get(screen, {}).get("library") for screen in screens}
        part: Manifest = {section: {} for section in self._manifest}
        for library in sorted(filter(None, keys)):
            for section, key in self._entries_by_library[library]:
                part[section][key] = self._manifest[section][key]
        return Catalog(self._files, part)

    def keys(self, section: str) -> list[str]:
        return list(self._manifest[section])

    def entries(self, section: str) -> pa.Table:
        """A row for each entry of a section: its `key`, and the fields in `ENTRY_COLUMNS`."""
        rows = [_as_row(key, entry) for key, entry in self._manifest[section].items()]
        if section == "predictions":  # judged by the whole workspace, since they may rest on other libraries
            rows = [row | {"outdated": is_outdated(self._files.manifest(), row)} for row in rows]
        return pa.Table.from_pylist(rows, pa.schema({"key": _TEXT} | ENTRY_COLUMNS[section]))

    def headers(self) -> pa.Table:
        """A row for each of the libraries' columns other than the elements. `slot` is its name in the file."""
        rows = []
        for key, library in self._manifest["libraries"].items():
            rows += [column | {"entry": key, "library": library["name"]} for column in library["columns"]]
        return pa.Table.from_pylist(rows, _HEADERS)

    def elements(self) -> set[str]:
        return {element for library in self._manifest["libraries"].values() for element in library["elements"]}

    def file_schema(self, section: str) -> pa.Schema:
        """The columns of a section's files. The libraries' include their elements, in alphabetical order."""
        elements = sorted(self.elements() or {"H"}) if section == "libraries" else []
        return pa.schema({"entry": _TEXT} | FILE_COLUMNS[section] | dict.fromkeys(elements, _NUMBER))

    def checked_paths(self, section: str) -> list[str]:
        """The paths of a section's files. Raises StoreError if one is missing or damaged."""
        paths = []
        for key, entry in self._manifest[section].items():
            path = self._files.path / entry["file"]
            if not self._files.intact(entry):
                name = self._manifest["libraries"][self._library_of(section, key)]["name"]
                raise StoreError(
                    f'{path}, which holds the {section} of "{name}", is missing or damaged: '
                    "run `compsieve cache verify` to see how to mend it"
                )
            paths.append(str(path))
        return paths

    def prompt_texts(self) -> set[str]:
        """The prompts of all samples, as far as their files are intact."""
        tables = map(self._files.read, self._manifest["prompts"].values())
        return {text for table in tables if table is not None for text in table["text"].to_pylist()}

    def _library_of(self, section: str, key: str) -> str:
        """The key of the library that an entry belongs to."""
        if section == "libraries":
            return key
        entry = self._manifest[section][key]
        owner = entry if "library" in entry else self._manifest["screens"][entry["screen"]]
        return str(owner["library"])

    @cached_property
    def _keys_by_name(self) -> dict[str, str]:
        return {library["name"]: key for key, library in self._manifest["libraries"].items()}

    @cached_property
    def _entries_by_library(self) -> dict[str, list[tuple[str, str]]]:
        """The section and key of each entry, under its library's key."""
        found: dict[str, list[tuple[str, str]]] = {}
        for section in ENTRY_COLUMNS | FILE_COLUMNS:
            for key in self._manifest[section]:
                found.setdefault(self._library_of(section, key), []).append((section, key))
        return found


def _as_row(key: str, entry: Entry) -> dict[str, Any]:
    row = entry | {"key": key}
    if "created" in entry:
        row["created"] = datetime.fromisoformat(entry["created"])
    if "columns" in entry:
        row["metrics"] = headers_with_role(entry, Role.METRIC)
    return row
