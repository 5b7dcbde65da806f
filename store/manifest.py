"""A workspace on disk: Parquet files that are never rewritten, named by a manifest that is replaced atomically."""

import copy
import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from .errors import InputError, StoreError
from .folder import Folder

FORMAT = 1
SECTIONS = ("libraries", "scores", "prompts", "screens", "evaluations", "systems", "studies")

Entry = dict[str, Any]
"""JSON. `library` and `screen` hold the keys of the entries that it belongs to; `file` and `bytes` its Parquet file."""
Manifest = dict[str, dict[str, Entry]]
"""Section, then key. Treat one that was read as frozen."""


class WorkspaceFiles:
    def __init__(self, location: str | os.PathLike[str] | None = None) -> None:
        self.folder = Folder(location or os.environ.get("COMPSIEVE_WORKSPACE") or "compsieve-data", "workspace")
        if self.folder.path is None:
            raise InputError(f"the workspace must be a local folder, not {self.folder.uri}")
        self.path: Path = self.folder.path
        self._damaged: set[str] = set()
        self._parsed: tuple[bytes | None, Manifest] = (None, {section: {} for section in SECTIONS})

    def manifest(self) -> Manifest:
        """The current state. Readers take no lock."""
        data = self.folder.read("manifest.json")
        seen, manifest = self._parsed
        if data != seen:
            manifest = self._parse(data)
            self._parsed = (data, manifest)
        return manifest

    @contextmanager
    def editing(self) -> Iterator[Manifest]:
        """A copy of the manifest to change. Others see all of the changes once the block ends, or none if it fails."""
        self.manifest()  # a newer format is refused before even a lock file is made
        with self.folder.lock("manifest"):
            if self.folder.read("manifest.json") is None:  # from now on, data without a manifest means damage
                self.folder.write_json("manifest.json", {"format": FORMAT})
            manifest = copy.deepcopy(self.manifest())
            yield manifest
            self.folder.write_json("manifest.json", {"format": FORMAT, **manifest})

    def write(self, key: str, table: pa.Table) -> Entry:
        """Write a new file, while editing. Its `entry` column tells SQL whose rows these are."""
        import pyarrow.parquet as pq

        owner = pa.DictionaryArray.from_arrays(np.zeros(len(table), np.int8), [key])
        sink = pa.BufferOutputStream()
        # Measured values barely compress, and trying would take longer than reading the user's file.
        pq.write_table(
            table.add_column(0, "entry", owner),
            sink,
            use_dictionary=["entry"],
            compression={
                field.name: "none" if pa.types.is_floating(field.type) else "snappy" for field in table.schema
            },
            write_statistics=["entry", "row"],
            write_page_checksum=True,
            store_schema=False,
            row_group_size=262_144,
        )
        data = sink.getvalue()
        name = f"data/{uuid.uuid4().hex}.parquet"
        self.folder.write(name, memoryview(data))
        return {"file": name, "bytes": data.size, "rows": len(table)}

    def read(self, entry: Entry) -> pa.Table | None:
        """An entry's table, or None if its file is missing or damaged."""
        import pyarrow.parquet as pq

        data = self.folder.read(entry["file"])
        if data is not None and len(data) == entry["bytes"]:
            with suppress(pa.ArrowException, OSError):
                file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
                return file.read(file.schema_arrow.names[1:])
        self._damaged.add(entry["file"])
        return None

    def intact(self, entry: Entry) -> bool:
        """Whether an entry's file is there at its full length. Cheap: `read` is what verifies the content."""
        path = self.path / entry["file"]
        return entry["file"] not in self._damaged and path.is_file() and path.stat().st_size == entry["bytes"]

    def sweep(self) -> int:
        """Delete the files that the manifest no longer names. Returns the bytes freed."""
        if not (self.path / "data").is_dir():
            return 0
        with self.folder.lock("manifest"), self.folder.reporting("write to"):
            named = {entry.get("file") for section in self.manifest().values() for entry in section.values()}
            ours = [*self.path.glob("data/" + "[0-9a-f]" * 32 + ".*"), *self.path.glob("[0-9a-f]" * 32 + ".tmp")]
            unused = [path for path in ours if f"data/{path.name}" not in named]
            freed = sum(path.stat().st_size for path in unused)
            for path in unused:
                path.unlink()
        return freed

    def _parse(self, data: bytes | None) -> Manifest:
        try:
            stored: dict[str, Any] = json.loads(data) if data is not None else {"format": FORMAT}
            self.folder.check_format(stored["format"], FORMAT)
        except (ValueError, KeyError, TypeError) as error:
            raise StoreError(
                f"{self.path / 'manifest.json'} is damaged, or is not a compsieve manifest; restore it from a backup"
            ) from error
        return {section: stored.get(section, {}) for section in SECTIONS}
