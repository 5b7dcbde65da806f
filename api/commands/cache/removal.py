"""`remove model`: forget a model, and delete what only it needed."""

from compsieve.api.stores import Stores
from compsieve.store.cache.vectors import KEPT, VectorCache, fingerprint_file, kept_file, model_file, shortcut_file

from .model_records import cached_record
from .space import size_of


def remove_model(stores: Stores, name: str) -> int:
    """Forget a name, or a fingerprint, and delete the vectors that no other name needs. Returns the bytes freed.

    A name's superseded revisions go with it, and so do a trained model and its papers. Scores and screens stay.
    """
    cache = stores.cache
    size_before = size_of(cache)
    pinned = cache.models()
    records = pinned + cache.records("fingerprints")
    names, fingerprints = _meant_by(cache, name)
    staying = {record.fingerprint: record for record in pinned if record.name not in names}
    unneeded = fingerprints - set(staying)

    for fingerprint in unneeded:
        cache.folder.delete(shortcut_file(fingerprint))
        cache.table(fingerprint).drop()
        cache.indexes.remove(fingerprint)
    for record in records:
        if record.source.startswith(KEPT) and record.fingerprint in unneeded:
            cache.folder.delete(kept_file(record))
    # The records go last, so that a removal that was interrupted can be run again.
    for file in [*map(fingerprint_file, fingerprints), *map(model_file, names)]:
        cache.folder.delete(file)
    for fingerprint in fingerprints - unneeded:
        cache.describe(staying[fingerprint])
    return max(size_before - size_of(cache), 0)


def _meant_by(cache: VectorCache, name: str) -> tuple[set[str], set[str]]:
    """The names and the fingerprints to remove: a fingerprint with all its names, or a name with all its revisions."""
    pinned = cache.models()
    if any(table.fingerprint == name for table in cache.tables()):
        return {record.name for record in pinned if record.fingerprint == name}, {name}
    described = cache.records("fingerprints")
    if not any(record.name == name for record in described):
        name = cached_record(cache, name).name
    return {name}, {record.fingerprint for record in pinned + described if record.name == name}
