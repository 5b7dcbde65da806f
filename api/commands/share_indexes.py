"""The indexes of trained models' papers, on their way into and out of an exported cache."""

from functools import partial
from pathlib import Path

from compsieve.indexer.encoders.word2vec import model as word2vec
from compsieve.indexer.literature.mentions.index import LiteratureIndex
from compsieve.indexer.literature.mentions.portable import check_parts, check_size, content_key, copy_without_abstracts
from compsieve.store.cache.archive import Archive, Packed
from compsieve.store.cache.model_record import ModelRecord
from compsieve.store.cache.vectors import VectorCache
from compsieve.store.files.folder import DamageError


def index_to_export(cache: VectorCache, record: ModelRecord, scratch: Path, with_abstracts: bool) -> Path | None:
    """The file to pack for a trained model, or None if it has no index."""
    if cache.indexes.checksum(record) is None:
        return None
    index = cache.indexes.local_path(record)
    if with_abstracts:
        return index
    copy = scratch / f"{record.fingerprint}.zip"
    copy_without_abstracts(index, copy)
    return copy


def unpacked_index(archive: Archive, packed: Packed, scratch: Path) -> Path | None:
    """A model's index as a checked file in `scratch`, or None if the archive has none for it."""
    if not packed.indexed:
        return None
    model, index = scratch / "model.npz", scratch / f"{packed.record.fingerprint}.zip"
    model.write_bytes(archive.trained(packed))
    archive.unpack_index(packed, index, partial(_check, model))
    return index


def is_wanted(cache: VectorCache, record: ModelRecord, index: Path) -> bool:
    """Whether the cache lacks a sound index for the model, or has this very one without its abstracts."""
    try:
        here = cache.indexes.local_path(record)
    except DamageError:
        return True
    return content_key(here) == content_key(index) and here.stat().st_size < index.stat().st_size


def _check(model: Path, index: Path) -> None:
    check_size(index)
    check_parts(LiteratureIndex(index, word2vec.load(str(model), {})))
