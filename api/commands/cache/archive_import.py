"""`cache import`: add a colleague's exported cache to this one."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from compsieve.api.notes import warn
from compsieve.api.stores import Stores
from compsieve.indexer.encoders.word2vec import model as word2vec
from compsieve.indexer.literature.mentions.index import LiteratureIndex
from compsieve.indexer.literature.mentions.portable import check_parts, check_size, content_key
from compsieve.indexer.registry import is_bundled
from compsieve.store.cache.archive import Archive, Packed, open_archive
from compsieve.store.cache.model_record import ModelRecord
from compsieve.store.cache.vectors import VectorCache, kept_file
from compsieve.store.files.folder import DamageError
from compsieve.store.files.local import expanded
from compsieve.store.progress import advancing, progress

from .admission import admitted
from .model_records import shape_in_record


@dataclass(frozen=True)
class Imported:
    model: str
    """Its name here."""
    fingerprint: str
    vectors: int
    """For an element table, its elements."""
    added: int


def import_cache(stores: Stores, path: str | os.PathLike[str]) -> list[Imported]:
    """Add an exported cache to this one. The whole file is checked before anything is stored.

    Vectors and papers that are here already stay as they are, and so do names: a different model under a name in use
    arrives as `name@hash`.
    """
    cache = stores.cache
    imported = []
    named_here = {record.fingerprint for record in cache.models()}
    with open_archive(expanded(path)) as archive, TemporaryDirectory() as folder:
        total = sum(packed.vectors for packed in archive.models)
        with progress(total, "checking", "vectors") as bar:
            records = [admitted(cache, archive, packed, bar) for packed in archive.models]
        indexes = [_unpacked_index(archive, packed, Path(folder)) for packed in archive.models]
        with progress(total, "importing", "vectors") as bar:
            for packed, record, index in zip(archive.models, records, indexes, strict=True):
                if packed.trained:
                    cache.keep_file(Path(kept_file(record)).name, archive.trained(packed))
                if index and _is_wanted(cache, record, index):
                    cache.indexes.keep(record.fingerprint, index)
                added = cache.put_rows(record, partial(_rows, archive, packed, bar)) if packed.vectors else 0
                in_record, _ = shape_in_record(record)
                if packed.current and not is_bundled(record) and record.fingerprint not in named_here:
                    added += in_record
                imported.append(Imported(record.name, record.fingerprint, packed.vectors + in_record, added))
        for place, packed in enumerate(archive.models):  # last, so that a name has all its vectors
            record = records[place]
            if is_bundled(record):
                stores.catalogue.resolve(record.name)  # names this installation's own, whichever the archive has
            elif packed.current:
                record = stores.catalogue.name_imported(record)
                imported[place] = replace(imported[place], model=record.name)
            if packed.current and record.name != packed.record.name:
                warn(f'"{packed.record.name}" is taken here, so the imported model is "{record.name}".')
    return imported


def _rows(archive: Archive, packed: Packed, bar: Any) -> Iterator[pa.Table]:
    return advancing(archive.rows(packed), bar)


def _unpacked_index(archive: Archive, packed: Packed, scratch: Path) -> Path | None:
    """A model's index as a checked file in `scratch`, or None if the archive has none for it."""
    if not packed.indexed:
        return None
    model, index = scratch / "model.npz", scratch / f"{packed.record.fingerprint}.zip"
    model.write_bytes(archive.trained(packed))
    archive.unpack_index(packed, index, partial(_check_index, model))
    return index


def _check_index(model: Path, index: Path) -> None:
    check_size(index)
    check_parts(LiteratureIndex(index, word2vec.load(str(model), {})))


def _is_wanted(cache: VectorCache, record: ModelRecord, index: Path) -> bool:
    """Whether the cache lacks a sound index for the model, or has this very one without its abstracts."""
    try:
        here = cache.indexes.local_path(record)
    except DamageError:
        return True
    return content_key(here) == content_key(index) and here.stat().st_size < index.stat().st_size
