"""Handing a cache to a colleague, and taking theirs in without handing them control of your models."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from compsieve.api.inputs.exported_rows import WorkspaceRows
from compsieve.api.notes import tell, warn
from compsieve.api.stores import Stores
from compsieve.indexer.encoders.element_tables.table import ElementTable
from compsieve.indexer.registry import BUILT_IN, BUNDLED, is_bundled
from compsieve.store.arguments import listed
from compsieve.store.cache.archive import Archive, Cargo, Packed, open_archive, write_archive
from compsieve.store.cache.model_record import ELEMENT_TABLE, ModelRecord
from compsieve.store.cache.vectors import KEPT, VectorCache, kept_file
from compsieve.store.errors import InputError, NotFoundError
from compsieve.store.files.local import expanded, is_local
from compsieve.store.progress import progress
from compsieve.store.wording import option

from .share_indexes import index_to_export, is_wanted, unpacked_index

_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)
_HUB_SETTINGS = {"revision": str, "pooling": str, "instruction": str, "max_length": int, "precision": str}


@dataclass(frozen=True)
class Exported:
    model: str
    fingerprint: str
    vectors: int


@dataclass(frozen=True)
class Imported:
    model: str
    """Its name here."""
    fingerprint: str
    vectors: int
    added: int


def export_cache(
    stores: Stores,
    path: str | os.PathLike[str],
    models: Sequence[str] | str | None = None,
    *,
    all_projects: bool = False,
    abstracts: bool = False,
) -> list[Exported]:
    """Write the vectors of this workspace's texts to one file, under the models that it has used or those named.

    With `all_projects`, every text and every model of the cache is written, whichever project it came from.
    A trained model takes the index of its papers along, with their titles and, only if asked, their `abstracts`.
    """
    cache = stores.cache
    own = None if all_projects else WorkspaceRows.of(stores.files)
    current, superseded = _models_to_export(cache, listed(models), own)
    # Listed once, so that the file holds one moment's rows whatever is written meanwhile.
    keys_of = {record.fingerprint: cache.table(record.fingerprint).keys() for record in current + superseded}
    if own:
        keys_of = {fingerprint: own.among(keys) for fingerprint, keys in keys_of.items()}

    with progress(sum(map(len, keys_of.values())), "exporting", "vectors") as bar, TemporaryDirectory() as folder:
        parts = []
        for record in current + superseded:
            keys = keys_of[record.fingerprint]
            is_current = record in current
            trained = cache.kept(record) if is_current and record.source.startswith(KEPT) else None
            travelling = replace(record, settings=_hub_settings(record))
            rows = _counted(cache.table(record.fingerprint).rows(keys), bar)
            index = index_to_export(cache, record, Path(folder), abstracts) if trained else None
            packed = Packed(travelling, is_current, len(keys), bool(trained), bool(index))
            parts.append(Cargo(packed, rows, trained, index))
        write_archive(expanded(path), parts)
    if own:
        tell(f"The file holds only this workspace's texts. {option('all_projects', True)} exports the whole cache.")
    if not abstracts and any(part.index for part in parts):
        tell(f"Papers go with their titles only. If their licence allows, {option('abstracts', True)} adds the rest.")
    return [Exported(part.packed.record.name, part.packed.record.fingerprint, part.packed.vectors) for part in parts]


def _models_to_export(
    cache: VectorCache, names: Sequence[str], own: WorkspaceRows | None
) -> tuple[list[ModelRecord], list[ModelRecord]]:
    """The models that names stand for now, and superseded revisions. Without `own`, those of all projects."""
    if names:
        return [named(cache, name) for name in dict.fromkeys(names)], []
    current = cache.models()
    pinned = {record.fingerprint for record in current}
    superseded = [record for record in cache.fingerprints() if record.fingerprint not in pinned]
    if not current and not superseded:
        raise InputError(f"the cache at {cache.folder.uri} is empty: `compsieve index` fills it")
    if own:
        current = [one for one in current if one.fingerprint in own.fingerprints or one.name in own.corpora]
        superseded = [record for record in superseded if record.fingerprint in own.fingerprints]
    if not current and not superseded:
        raise InputError(
            "this workspace has screened or indexed nothing with the cache's models: run `compsieve index` here, "
            f"name a model with {option('models')}, or export everything with {option('all_projects', True)}"
        )
    return current, superseded


def import_cache(stores: Stores, path: str | os.PathLike[str]) -> list[Imported]:
    """Add an exported cache to this one. The whole file is checked before anything is stored.

    Vectors and papers that are here already stay as they are, and so do names: a different model under a name in use
    arrives as `name@hash`.
    """
    cache = stores.cache
    imported = []
    with open_archive(expanded(path)) as archive, TemporaryDirectory() as folder:
        total = sum(packed.vectors for packed in archive.models)
        with progress(total, "checking", "vectors") as bar:
            records = [_admitted(cache, archive, packed, bar) for packed in archive.models]
        indexes = [unpacked_index(archive, packed, Path(folder)) for packed in archive.models]
        with progress(total, "importing", "vectors") as bar:
            for packed, record, index in zip(archive.models, records, indexes, strict=True):
                if packed.trained:
                    cache.keep_file(Path(kept_file(record)).name, archive.trained(packed))
                if index and is_wanted(cache, record, index):
                    cache.indexes.keep(record.fingerprint, index)
                added = cache.put_rows(record, partial(_rows, archive, packed, bar)) if packed.vectors else 0
                imported.append(Imported(record.name, record.fingerprint, packed.vectors, added))
        for packed, record in zip(archive.models, records, strict=True):  # last, so that a name has all its vectors
            if packed.current and not is_bundled(record) and cache.model(record.name) is None:
                cache.pin(record)
            if packed.current and record.name != packed.record.name:
                warn(f'"{packed.record.name}" is taken here, so the imported model is "{record.name}".')
    return imported


def named(cache: VectorCache, name: str) -> ModelRecord:
    """The record of a name or path that the cache knows. Unlike resolving, this never looks further."""
    record = cache.model(name) or cache.model(os.path.realpath(os.path.expanduser(name)))  # noqa: PTH111
    if record is None:
        known = ", ".join(record.name for record in cache.models()) or "none"
        raise NotFoundError(f'the cache has no model "{name}" (it has: {known})')
    return record


def _admitted(cache: VectorCache, archive: Archive, packed: Packed, bar: Any) -> ModelRecord:
    """The record to keep here. Its source is worked out anew: the hub, the cache's own copy, or nowhere."""
    record = replace(packed.record, source=_hub_id(packed.record), settings=_hub_settings(packed.record))
    if record.backend == ELEMENT_TABLE:
        _check_element_table(packed)
    _, dimension = cache.table(record.fingerprint).shape()
    for rows in _rows(archive, packed, bar):
        found = rows.schema.field("vector").type.list_size
        if dimension not in (0, found):
            raise InputError(f"the file's vectors of {record.name} have {found} dimensions, but yours {dimension}")
    if packed.trained:
        data = archive.trained(packed)
        digest = hashlib.sha256(data).hexdigest()
        # An .npz is a ZIP, which is read without unpickling anything.
        if record.backend != "word2vec" or record.identity.get("sha256") != [digest] or data[:2] != b"PK":
            raise InputError(f"the file's copy of {record.name} is not a model that compsieve trained")
        record = replace(record, source=f"{KEPT}{digest[:16]}.npz")
    with_fingerprint = [f"{_stem(record.name)}@{record.fingerprint[:length]}" for length in (8, 16)]
    for name in (record.name, *with_fingerprint):
        if _may_take(cache, name, record):
            return replace(record, name=name)
    raise InputError(f'"{name}" is in use for another model: remove that one first')


def _check_element_table(packed: Packed) -> None:
    """An element table travels in its record, and has no cached vectors."""
    try:
        ElementTable.from_identity(packed.record.identity)
    except ValueError as error:
        raise InputError(f"the file's {packed.record.name} is refused, as {error}") from error
    if packed.vectors:
        raise InputError(f"the file holds vectors that the element table {packed.record.name} cannot have given")


def _may_take(cache: VectorCache, name: str, record: ModelRecord) -> bool:
    """Whether the name means this model here, or nothing yet."""
    if here := cache.model(name):
        return here.fingerprint == record.fingerprint
    if name in BUNDLED:
        return is_bundled(record)  # which labels its vectors, and is never pinned
    if _is_path(name):
        return not is_local(name)
    if name in BUILT_IN or ("/" in name and "@" not in name):
        return record.source == BUILT_IN.get(name, ("", name))[1] and not record.settings
    return True


def _hub_id(record: ModelRecord) -> str:
    repository, revision = (str(record.identity.get(key, "")) for key in ("repository", "revision"))
    on_hub = record.backend == "transformer" and re.fullmatch(r"[0-9a-f]{40}", revision)
    return repository if on_hub and _HUB_ID.fullmatch(repository) else ""


def _hub_settings(record: ModelRecord) -> dict[str, Any]:
    """Those of a remote model name the variable that holds a key, and never travel."""
    given = record.settings if _hub_id(record) else {}
    return {name: given[name] for name, kind in _HUB_SETTINGS.items() if isinstance(given.get(name), kind)}


def _is_path(name: str) -> bool:
    return name.startswith((".", "~")) or PurePosixPath(name).is_absolute() or PureWindowsPath(name).is_absolute()


def _stem(name: str) -> str:
    return PureWindowsPath(name).name if _is_path(name) else name


def _rows(archive: Archive, packed: Packed, bar: Any) -> Iterator[pa.Table]:
    return _counted(archive.rows(packed), bar)


def _counted(blocks: Iterator[pa.Table], bar: Any) -> Iterator[pa.Table]:
    for block in blocks:
        yield block
        bar.update(len(block))
