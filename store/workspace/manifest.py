"""A workspace on disk: Parquet files that are never rewritten, named by a manifest that is replaced atomically."""

import copy
import json
import os
import time
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from compsieve.store.errors import InputError, StoreError
from compsieve.store.files.folder import REPAIR, DamageError, Folder, sealed, unsealed
from compsieve.store.files.local import DRAFT

from .data_files import as_parquet, write_to_scratch
from .entries import Entry, Manifest

FORMAT = 2
SECTIONS = (
    *("libraries", "sources", "ledgers", "spares"),
    *("scores", "prompts", "screens", "evaluations", "systems", "studies", "literature_scores"),
    *("predictions", "trade_offs", "system_batches", "learn_from", "copies", "copied_ledgers"),
    *("decimal_marks", "versions", "superseded"),
)
"""A section that a manifest lacks is empty, and one that is not listed here is kept, so more can be added."""
SPARE = "manifest.spare.json"

_DATA_FILES = "data/" + "[0-9a-f]" * 32 + ".parquet"
_SUPERSEDED_S = 24 * 3600  # an open SQL connection still reads the files that it began with


class WorkspaceFiles:
    def __init__(self, location: str | os.PathLike[str] | None = None) -> None:
        self.folder = Folder(location or os.environ.get("COMPSIEVE_WORKSPACE") or "compsieve-data", "workspace")
        if self.folder.path is None:
            raise InputError(f"the workspace must be a local folder, not {self.folder.uri}")
        self.path: Path = self.folder.path
        self._verdicts: dict[tuple[str, int], bool] = {}
        self._parsed: tuple[bytes | None, Manifest] = (None, {section: {} for section in SECTIONS})
        self._is_outdated = False

    def manifest(self) -> Manifest:
        """The current state. Readers take no lock and change nothing, even in a workspace of an earlier format."""
        data = self.folder.read("manifest.json")
        if data is None and any(self.path.glob(_DATA_FILES)):
            data = self.folder.read("manifest.json") or b""  # its first writer may have come in between
        seen, manifest = self._parsed
        if data != seen:
            manifest, self._is_outdated = self._parse(data)
            if self._is_outdated:
                self._upgrade(manifest, write_to_scratch)
            self._parsed = (data, manifest)
        return manifest

    def is_older_than(self, file: Path) -> bool:
        """Whether a file was saved after the workspace's last change."""
        return file.stat().st_mtime_ns > (self.path / "manifest.json").stat().st_mtime_ns

    @contextmanager
    def editing(self) -> Iterator[Manifest]:
        """A copy of the manifest to change. Others see all of the changes once the block ends, or none if it fails."""
        self.manifest()  # a newer format is refused before even a lock file is made
        with self.folder.lock("manifest"):
            if self.folder.read("manifest.json") is None:  # from now on, data without a manifest means damage
                self.folder.write_json("manifest.json", {"format": FORMAT})
            before = self.manifest()
            manifest, is_outdated = self._parse(self.folder.read("manifest.json"))
            if is_outdated:  # converted again, this time into the workspace
                self._upgrade(manifest, self.write)
                before = copy.deepcopy(manifest)
            yield manifest
            manifest["superseded"] |= _superseded(before, manifest)
            data = sealed({"format": FORMAT, **manifest})
            # The spare goes first, so that it holds all that was ever acknowledged.
            for name in (SPARE, "manifest.json"):
                self.folder.write(name, data)

    def restore(self) -> None:
        """Replace a damaged manifest by its spare."""
        with self.folder.lock("manifest"):
            try:
                self.manifest()
            except DamageError:
                spare = self.folder.read_json(SPARE, "restore manifest.json from a backup")
                if spare is None:
                    raise StoreError(f"{self.path} has no {SPARE}: restore manifest.json from a backup") from None
                self.folder.check_format(spare["format"], FORMAT)
                self.folder.write_json("manifest.json", spare)

    def write(self, key: str, table: pa.Table) -> Entry:
        """Write a new file, while editing. Its `entry` column tells SQL whose rows these are."""
        data, facts = as_parquet(key, table)
        name = f"data/{uuid.uuid4().hex}.parquet"
        self.folder.write(name, data)
        return {"file": name, **facts}

    def read(self, entry: Entry) -> pa.Table | None:
        """An entry's table, or None if its file is missing or damaged."""
        import pyarrow.parquet as pq

        data = self.verified(entry)
        if data is None:
            return None
        file = pq.ParquetFile(pa.BufferReader(data))
        return file.read(file.schema_arrow.names[1:])

    def recorded(self, section: str, key: str) -> pa.Table | None:
        """The table under a key, or None if there is none or it is damaged."""
        entry = self.manifest()[section].get(key)
        return self.read(entry) if entry else None

    def read_optional(self, name: str) -> dict[str, Any]:
        """A JSON file beside the manifest that can be done without. Empty if it is missing or damaged."""
        with suppress(StoreError):
            return self.folder.read_json(name) or {}
        return {}

    def verified(self, entry: Entry) -> bytes | None:
        """An entry's file, if it is as it was written."""
        state = self._state(entry)
        data = self.folder.read(entry["file"])
        sound = data is not None and len(data) == entry["bytes"] and zlib.crc32(data) == entry["crc32"]
        if state:
            self._verdicts[state] = sound
        return data if sound else None

    def intact(self, entry: Entry) -> bool:
        """Like `verified`, but a file is read again only if it has changed."""
        state = self._state(entry)
        return state is not None and (self._verdicts.get(state) or self.verified(entry) is not None)

    def sweep(self) -> int:
        """Delete the files that the manifest no longer names. Returns the bytes freed."""
        if not (self.path / "manifest.json").exists():
            return 0
        if any(map(_expired, self.manifest()["superseded"].values())) or self._is_outdated:
            with self.editing() as manifest:
                superseded = manifest["superseded"]
                manifest["superseded"] = {file: entry for file, entry in superseded.items() if not _expired(entry)}
        with self.folder.lock("manifest"), self.folder.reporting("write to"):
            manifest, _ = self._parse(self.folder.read("manifest.json"))
            named = {entry.get("file") for section in manifest.values() for entry in section.values()}
            unused = [path for path in self.path.glob(_DATA_FILES) if f"data/{path.name}" not in named]
            unused += [path for path in self.path.glob("data/*.tmp") if DRAFT.fullmatch(path.name)]
            # A user's own output, being written into this folder, has a draft of the same kind.
            drafts = (path for path in self.path.glob("*.tmp") if DRAFT.fullmatch(path.name))
            unused += [path for path in drafts if _expired({"since": path.stat().st_mtime})]
            freed = sum(path.stat().st_size for path in unused)
            for path in unused:
                path.unlink()
            if unused:  # the spare of a writer that was killed may name them
                self.folder.write_json(SPARE, {"format": FORMAT, **manifest})
        return freed

    def _state(self, entry: Entry) -> tuple[str, int] | None:
        """Changes when the file does. None if it is missing or has the wrong length."""
        with self.folder.reporting("read"), suppress(FileNotFoundError):
            status = (self.path / entry["file"]).stat()
            return (entry["file"], status.st_mtime_ns) if status.st_size == entry["bytes"] else None
        return None

    def _upgrade(self, manifest: Manifest, write: Callable[[str, pa.Table], Entry]) -> None:
        from .migrations import upgrade

        upgrade(manifest, self.read, write)

    def _parse(self, data: bytes | None) -> tuple[Manifest, bool]:
        """The manifest as it is stored, and whether any of it is still in an earlier format."""
        try:
            stored: dict[str, Any] = unsealed(data) if data is not None else {"format": FORMAT}
            self.folder.check_format(stored["format"], FORMAT)
        except (ValueError, KeyError, TypeError) as error:
            with suppress(ValueError, KeyError, TypeError):  # a newer format may have another kind of checksum
                self.folder.check_format(json.loads(data or b"")["format"], FORMAT)
            raise DamageError(
                f"{self.path / 'manifest.json'} is missing or damaged, or is not a compsieve manifest: {REPAIR}"
            ) from error
        is_outdated = stored.pop("format") < FORMAT
        manifest: Manifest = {section: {} for section in SECTIONS} | stored
        return manifest, is_outdated or any("revision" not in entry for entry in manifest["libraries"].values())


def _superseded(before: Manifest, after: Manifest) -> dict[str, Entry]:
    """The files of entries that now have another. They go when they expire, or with their library or screen."""
    superseded = {}
    for section, entries in before.items():
        for key, old in entries.items():
            new = after[section].get(key, old)
            if old.get("file") == new.get("file"):
                continue
            owners: Entry = {owner: old[owner] for owner in ("library", "screen") if owner in old}
            if section == "libraries":
                owners = {"library": key}
            superseded[old["file"]] = {"file": old["file"], "since": time.time(), **owners}
    return superseded


def _expired(entry: Entry) -> bool:
    return time.time() - entry["since"] > _SUPERSEDED_S
