"""The indexes of trained models' corpora, as the cache keeps them.

literature/FINGERPRINT.json  the checksum of a model's index
literature/CHECKSUM.zip      the index, which is never rewritten, since its readers open it again for each part
"""

import re
import shutil
import tempfile
from functools import cached_property
from pathlib import Path

from compsieve.store.files.folder import DamageError, Folder
from compsieve.store.files.local import checksum_of, drafting

from .model_record import ModelRecord

SUBFOLDER = "literature"


class IndexFiles:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder

    def checksum(self, record: ModelRecord) -> str | None:
        """The SHA-256 of a model's index, or None if it has none."""
        entry = self._folder.read_json(_entry_file(record.fingerprint), _remedy(record))
        if entry is None:
            return None
        if not re.fullmatch(r"[0-9a-f]{64}", str(entry.get("sha256"))):
            raise _damaged(record)
        return entry["sha256"]

    def local_path(self, record: ModelRecord) -> Path:
        """A model's index as a file on this machine, once all of it has been checked."""
        checksum = self.checksum(record)
        if checksum is None:
            raise _damaged(record)
        name = _index_file(checksum)
        with self._folder.reporting("read"):
            try:
                path = self._folder.path / name if self._folder.path else self._download(name)
                is_intact = checksum_of(path) == checksum
            except FileNotFoundError:
                is_intact = False
        if not is_intact:
            raise _damaged(record)
        return path

    def keep(self, fingerprint: str, index: Path) -> None:
        """Copy an index into the cache as that of a model, in place of any that it had."""
        checksum = checksum_of(index)
        with index.open("rb") as source, self._folder.writing(_index_file(checksum)) as target:
            shutil.copyfileobj(source, target)
        earlier = self._file_of(fingerprint)
        self._folder.write_json(_entry_file(fingerprint), {"sha256": checksum})
        self._delete_unless_needed(earlier)

    def remove(self, fingerprint: str) -> None:
        """Delete a model's index, if it has one."""
        self._delete_unless_needed(self._file_of(fingerprint), but_by=fingerprint)
        self._folder.delete(_entry_file(fingerprint))

    def _delete_unless_needed(self, file: str | None, but_by: str | None = None) -> None:
        """Delete an index file, unless a model has it other than the one with the fingerprint `but_by`."""
        entries = (name.removesuffix(".json") for name in self._folder.names(SUBFOLDER) if name.endswith(".json"))
        if file and all(self._file_of(fingerprint) != file for fingerprint in entries if fingerprint != but_by):
            self._folder.delete(file)

    def _file_of(self, fingerprint: str) -> str | None:
        """The name of a model's index file. None if it has none, or if its entry is damaged."""
        try:
            entry = self._folder.read_json(_entry_file(fingerprint)) or {}
        except DamageError:
            return None
        checksum = str(entry.get("sha256"))
        return _index_file(checksum) if checksum.isalnum() and entry else None

    def _download(self, name: str) -> Path:
        path = Path(self._downloads.name, Path(name).name)
        if not path.exists():
            with self._folder.reading(name) as source, drafting(path) as target:
                shutil.copyfileobj(source, target)
        return path

    @cached_property
    def _downloads(self) -> tempfile.TemporaryDirectory[str]:
        """Goes when this object does."""
        return tempfile.TemporaryDirectory(prefix="compsieve-")


def _entry_file(fingerprint: str) -> str:
    return f"{SUBFOLDER}/{fingerprint}.json"


def _index_file(checksum: str) -> str:
    return f"{SUBFOLDER}/{checksum[:16]}.zip"


def _remedy(record: ModelRecord) -> str:
    return f"train or import {record.name} again"


def _damaged(record: ModelRecord) -> DamageError:
    return DamageError(f"the cache's index of the papers of {record.name} is missing or damaged: {_remedy(record)}")
