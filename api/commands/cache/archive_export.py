"""`cache export`: a cache's vectors and trained models in one file, for a colleague."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from compsieve.api.inputs.exported_rows import WorkspaceRows
from compsieve.api.notes import tell, warn
from compsieve.api.stores import Stores
from compsieve.indexer.literature.mentions.portable import copy_without_abstracts
from compsieve.store.arguments import listed
from compsieve.store.cache.archive import Packed, Payload, write_archive
from compsieve.store.cache.model_record import ModelRecord
from compsieve.store.cache.vectors import KEPT, VectorCache
from compsieve.store.errors import InputError
from compsieve.store.files.local import expanded
from compsieve.store.progress import advancing, progress
from compsieve.store.wording import listing, option

from .model_records import cached_record, hub_settings, shape_in_record


@dataclass(frozen=True)
class Exported:
    model: str
    fingerprint: str
    vectors: int
    """For an element table, its elements."""


def export_cache(
    stores: Stores,
    path: str | os.PathLike[str],
    models: Sequence[str] | str | None = None,
    *,
    all_projects: bool = False,
    abstracts: bool = False,
) -> list[Exported]:
    """Write the vectors of this workspace's texts to one file, under the models named or those that it has used.

    A workspace uses a model by choosing samples or indexing with it. `embed` stores nothing, and so does not count.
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
        for record in current:
            if record.has_prompts and not len(keys_of[record.fingerprint]):
                warn(f"{record.name} has no vector of this workspace's texts: `compsieve index` with it makes them.")

    with progress(sum(map(len, keys_of.values())), "exporting", "vectors") as bar, TemporaryDirectory() as folder:
        parts = []
        for record in current + superseded:
            keys = keys_of[record.fingerprint]
            is_current = record in current
            trained = cache.kept(record) if is_current and record.source.startswith(KEPT) else None
            travelling = replace(record, settings=hub_settings(record))
            rows = advancing(cache.table(record.fingerprint).rows(keys), bar)
            index = _index_to_export(cache, record, Path(folder), abstracts) if trained else None
            packed = Packed(travelling, is_current, len(keys), bool(trained), bool(index))
            parts.append(Payload(packed, rows, trained, index))
        write_archive(expanded(path), parts)
    if own:
        tell(f"The file holds only this workspace's texts. {option('all_projects', True)} exports the whole cache.")
        if not listed(models) and (others := [one.name for one in cache.models() if one not in current]):
            tell(f"Left out, as this workspace has no batch or index from them: {listing(others)}. {_how_to_add()}")
    if not abstracts and any(part.index for part in parts):
        tell(f"Papers go with their titles only. If their licence allows, {option('abstracts', True)} adds the rest.")
    return [Exported(part.packed.record.name, part.packed.record.fingerprint, _count(part.packed)) for part in parts]


def _count(packed: Packed) -> int:
    """The vectors that a model takes along. Those of an element table are in its record."""
    in_record, _ = shape_in_record(packed.record)
    return packed.vectors + in_record


def _how_to_add() -> str:
    return f"`embed` leaves no record in a workspace, so name a model that only it has used with {option('models')}."


def _models_to_export(
    cache: VectorCache, names: Sequence[str], own: WorkspaceRows | None
) -> tuple[list[ModelRecord], list[ModelRecord]]:
    """The models that names stand for now, and superseded revisions. Without `own`, those of all projects."""
    if names:
        return [cached_record(cache, name) for name in dict.fromkeys(names)], []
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
            "this workspace has no batch or index from any of the cache's models: "
            f"{listing(one.name for one in cache.models())}. {_how_to_add()} "
            f"{option('all_projects', True)} exports everything"
        )
    return current, superseded


def _index_to_export(cache: VectorCache, record: ModelRecord, scratch: Path, with_abstracts: bool) -> Path | None:
    """The file to pack for a trained model, or None if it has no index."""
    if cache.indexes.checksum(record) is None:
        return None
    index = cache.indexes.local_path(record)
    if with_abstracts:
        return index
    copy = scratch / f"{record.fingerprint}.zip"
    copy_without_abstracts(index, copy)
    return copy
