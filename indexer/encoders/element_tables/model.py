"""Element tables as a kind of model. The table is its own identity, so there is nothing to load or to cache."""

from pathlib import Path

from compsieve.indexer.encoders.base import Identity
from compsieve.store.errors import NotFoundError

SUFFIXES = (".csv", ".tsv", ".json", ".xlsx", ".xls", ".ods", ".parquet")


def files(source: str) -> list[Path]:
    path = Path(source)
    if not path.is_file():
        raise NotFoundError(f"there is no element table at {source}")
    return [path]


def identify(source: str) -> Identity:
    """The table's contents, whatever the file's format or the order of its rows."""
    from .table_files import read

    return read(files(source)[0]).to_identity()
