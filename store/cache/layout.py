"""All that compsieve knows about the inside of a Lance table's folder.

LanceDB has no call that lists or discards the versions of a table which it cannot open, nor one that tells in which
file a row lies, and a repair needs both. Listing the versions also shows whether a table exists or has changed without
importing LanceDB. tests/store/test_lance.py fails when a LanceDB lays its tables out otherwise.
"""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from compsieve.store.files.folder import Folder
from compsieve.store.model.composition import Ints

STORAGE_OPTIONS = {
    "new_table_data_storage_version": "2.2",
    "new_table_enable_v2_manifest_paths": "true",  # by name, the newest version sorts first
    "new_table_enable_stable_row_ids": "false",  # a row's id tells its file
}
"""Part of the cache's format, whatever a later LanceDB makes its default."""
ROW_ID = "_rowid"
"""LanceDB's own column. Selected alone it reads no data file, which `with_row_id` does."""

_VERSION_FILE = re.compile(r"\d{20}\.manifest")
_LAST_VERSION = 2**64 - 1  # the files' names count down from it


@dataclass(frozen=True)
class VersionFiles:
    """The files that describe the versions of the table at `home`, by their names in the folder."""

    folder: Folder
    home: str

    @property
    def hint(self) -> str:
        """The file in which LanceDB notes the newest version."""
        return f"{self.home}/_versions/latest_version_hint.json"

    def hinted_version(self) -> int:
        """The newest version according to the hint, or 0 if there is none."""
        hint = self.folder.read_json(self.hint) or {}
        return hint.get("version", 0)

    def newest_first(self) -> list[str]:
        names = self.folder.names(f"{self.home}/_versions")
        return [f"{self.home}/_versions/{name}" for name in names if _VERSION_FILE.fullmatch(name)]

    def of_version(self, number: int) -> str:
        return f"{self.home}/_versions/{_LAST_VERSION - number:020}.manifest"


def version_number(file: str) -> int:
    return _LAST_VERSION - int(PurePosixPath(file).stem)


def split_by_data_file(row_ids: Ints) -> list[Ints]:
    """Cut a table's row ids, in their order, into one run for each data file."""
    file_numbers = row_ids >> 32  # the lower half is the row's place in its file
    return np.split(row_ids, np.flatnonzero(np.diff(file_numbers)) + 1)
