"""A cache in one file, to hand to a colleague: an uncompressed ZIP that is written and read as a stream.

contents.json               the format version, and each model's record
vectors/FINGERPRINT.arrows  its rows, as an Arrow stream
files/FINGERPRINT.npz       a trained model
literature/FINGERPRINT.zip  the index of its papers, if it has one
"""

import json
import shutil
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.store.errors import CompsieveError, InputError, LimitError, NotFoundError, StoreError
from compsieve.store.files.local import replacing

from .model_record import Backend, ModelRecord
from .rows import as_matrix, row_schema, sound

FORMAT = 1
MAX_CONTENTS = 64 << 20  # bytes; a record has a few thousand, or an element table's a few million

_CONTENTS = "contents.json"
_FIELDS = {"name": str, "backend": str, "identity": dict, "settings": dict, "rare_elements": dict}


@dataclass(frozen=True)
class Packed:
    """A model as an archive's contents list it."""

    record: ModelRecord
    """Its source and stamp, which are about one machine, never travel."""
    current: bool
    """Whether the name stands for this fingerprint, rather than for a later revision."""
    vectors: int
    trained: bool
    indexed: bool = False
    """Whether the index of its papers comes with it."""


@dataclass(frozen=True)
class Payload:
    """A model with all that is written for it."""

    packed: Packed
    rows: Iterable[pa.Table]
    trained: bytes | None = None
    index: Path | None = None


def write_archive(path: Path, models: Sequence[Payload]) -> None:
    """Write an archive whole or not at all."""
    if path.exists() and not _is_archive(path):
        raise InputError(f"{path} exists and is not an exported cache, so it is left alone: choose another name")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    contents = {"compsieve_cache": FORMAT, "models": [_entry(model.packed) for model in models]}
    # By fingerprint, since several names can share one.
    rows = {model.packed.record.fingerprint: model.rows for model in models}
    trained = {model.packed.record.fingerprint: model.trained for model in models if model.trained}
    indexes = {model.packed.record.fingerprint: model.index for model in models if model.index}
    try:
        with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr(_CONTENTS, json.dumps(contents, indent=1))
            for fingerprint, blocks in rows.items():
                _write_rows(archive, fingerprint, blocks)
            for fingerprint, data in trained.items():
                archive.writestr(f"files/{fingerprint}.npz", data)
            for fingerprint, index in indexes.items():
                archive.write(index, f"literature/{fingerprint}.zip")
    except OSError as error:
        raise StoreError(f"cannot write {path}: {error.strerror or error}") from error


def _entry(packed: Packed) -> dict[str, Any]:
    """A model as contents.json lists it."""
    record = {name: getattr(packed.record, name) for name in _FIELDS}
    return asdict(packed) | {"record": record, "fingerprint": packed.record.fingerprint}


def _write_rows(archive: zipfile.ZipFile, fingerprint: str, blocks: Iterable[pa.Table]) -> None:
    with archive.open(f"vectors/{fingerprint}.arrows", "w", force_zip64=True) as member:
        writer = None
        for block in blocks:
            writer = writer or pa.ipc.new_stream(member, block.schema)
            writer.write_table(block)
        if writer:
            writer.close()


class Archive:
    """Someone else's file. Everything in it is checked as it is read, and no name in it is used as a path."""

    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self._path, self._zip = path, archive
        with _refusing(path):
            if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
                raise ValueError("it has been packed anew")
            if archive.getinfo(_CONTENTS).file_size > MAX_CONTENTS:
                raise LimitError(f"{path} lists more than {MAX_CONTENTS >> 20} MB of models: export fewer at a time")
            contents = json.loads(archive.read(_CONTENTS))
            version = contents["compsieve_cache"]
            if version > FORMAT:
                raise InputError(f"{path} has format version {version}, not {FORMAT}: upgrade compsieve")
            self.models = [_packed(entry) for entry in contents["models"]]
            names = [packed.record.name for packed in self.models if packed.current]
            if len(set(names)) < len(names):
                raise ValueError("one name stands for two models")

    def trained(self, packed: Packed) -> bytes:
        """The file of a trained model."""
        with _refusing(self._path):
            return self._zip.read(f"files/{packed.record.fingerprint}.npz")

    def unpack_index(self, packed: Packed, target: Path, check: Callable[[Path], None]) -> None:
        """Copy the index of a model's papers to a file. Whatever `check` raises for it counts as damage."""
        with target.open("wb") as file, _refusing(self._path):
            with self._zip.open(f"literature/{packed.record.fingerprint}.zip") as member:
                shutil.copyfileobj(member, file)
            file.flush()
            check(target)

    def rows(self, packed: Packed) -> Iterator[pa.Table]:
        """A model's rows, in blocks. Damage raises an InputError, at the latest after the last block."""
        key_blocks = [np.empty(0, np.int64)]
        with _refusing(self._path), self._zip.open(f"vectors/{packed.record.fingerprint}.arrows") as member:
            batches = pa.ipc.open_stream(member) if packed.vectors else ()
            for batch in batches:
                rows = _checked(batch, packed.record)
                key_blocks.append(rows["key"].to_numpy().copy())
                yield rows
            has_more = bool(member.read(1))  # reading to the end is what makes ZIP compare its checksum
            keys = np.concatenate(key_blocks)
            if has_more or len(keys) != packed.vectors or len(np.unique(keys)) != len(keys):
                raise ValueError(f"it does not hold {packed.vectors:,} different texts for {packed.record.name}")


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    if not path.is_file():
        raise NotFoundError(f"there is no file {path}")
    with _refusing(path):
        archive = zipfile.ZipFile(path)
    with archive:
        yield Archive(path, archive)


def _packed(entry: dict[str, Any]) -> Packed:
    """Read and check one entry of contents.json."""
    given = {name: entry["record"][name] for name in _FIELDS}
    record = ModelRecord(source="", **given)
    is_valid = (
        all(isinstance(given[name], kind) for name, kind in _FIELDS.items())
        and record.backend in list(Backend)
        and record.fingerprint == entry["fingerprint"]
        and record.name.isprintable()
        and 0 < len(record.name.strip()) <= 1000
        and all(name.isalpha() and isinstance(count, int) for name, count in record.rare_elements.items())
    )
    if not is_valid:
        raise ValueError("a model's record is not valid")
    is_trained = bool(entry["trained"])
    is_indexed = is_trained and bool(entry.get("indexed"))
    return Packed(record, bool(entry["current"]), int(entry["vectors"]), is_trained, is_indexed)


def _checked(batch: pa.RecordBatch, record: ModelRecord) -> pa.Table:
    """A batch as the cache's rows. Raises ValueError if they are not rows that this model can have given."""
    batch.validate(full=True)
    schema = row_schema(batch.schema.field("vector").type.list_size)
    if not batch.schema.equals(schema) or any(column.null_count for column in batch.columns):
        raise ValueError(f"the rows of {record.name} are not those of a cache")
    rows = pa.Table.from_arrays(batch.columns, schema=schema)
    vectors = as_matrix(batch["vector"])
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    # Word vectors are stored as they are, and all others at unit length.
    right_length = np.isfinite(lengths) & (lengths > 0) if record.looks_up_words else abs(lengths - 1) < 1e-3
    right_dimension = record.identity.get("dimension") in (None, vectors.shape[1])
    if not (right_dimension and right_length.all() and sound(rows).all()):
        raise ValueError(f"it holds vectors that {record.name} cannot have given")
    return rows


def _is_archive(path: Path) -> bool:
    try:
        with open_archive(path):
            return True
    except InputError:
        return False


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    """Turn whatever reading the archive raises into a message."""
    try:
        yield
    except CompsieveError:
        raise
    except PermissionError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except Exception as error:  # a damaged archive can raise nearly anything
        raise InputError(
            f"{path} is damaged, or was not made by `compsieve cache export` ({str(error)[:200]}): ask for it again"
        ) from error
