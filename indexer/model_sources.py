"""Where a model comes from: which backend reads it, whether its files have changed, and loading it."""

import importlib
import tempfile
from pathlib import Path
from types import ModuleType

from compsieve.store.cache.model_record import Backend, ModelRecord
from compsieve.store.cache.vectors import KEPT, VectorCache
from compsieve.store.errors import ModelError, NotFoundError
from compsieve.store.files.local import is_local
from compsieve.store.keys import short_key
from compsieve.store.workspace.stored import is_displaced

from .encoders.base import Encoder
from .encoders.element_tables import model as element_tables
from .encoders.word2vec import model as word2vec
from .encoders.word2vec.vector_files import holds_word_vectors

_CASING_CHECKED = "+casing"
"""Ends the stamp of word vectors whose identity takes their casing into account. A cache may hold older records."""


def backend_of(record: ModelRecord) -> ModuleType:
    """The module that identifies and loads this kind of model."""
    return importlib.import_module(f".encoders.{record.backend}.model", __package__)


def classify(source: str) -> tuple[Backend, str]:
    """The backend and the lasting form of a path or hub id."""
    if is_local(source):
        path = Path(source).expanduser().resolve()
        return _backend_for(path), str(path)
    is_file_name = Path(source).suffix.lower() in (*element_tables.SUFFIXES, ".npz")
    if is_file_name or source.startswith((".", "/", "~")) or Path(source).is_absolute():
        raise NotFoundError(f"unknown model: there is no file or folder {source}")
    return Backend.TRANSFORMER, source


def _backend_for(path: Path) -> Backend:
    if not path.is_file():
        return Backend.TRANSFORMER
    is_table = path.suffix.lower() in element_tables.SUFFIXES and not holds_word_vectors(path)
    return Backend.ELEMENT_TABLE if is_table else Backend.WORD2VEC


def stamp_of(record: ModelRecord) -> str:
    """What to store as a record's stamp when it is identified. Empty for a model that is not on this disk."""
    state = _state_of_files(record)
    return state + _CASING_CHECKED if state and record.backend == Backend.WORD2VEC else state


def is_current(pinned: ModelRecord, wanted: ModelRecord) -> bool:
    """Whether a pinned record still identifies the wanted model, as far as that shows without reading it."""
    stamp = stamp_of(wanted)
    if stamp in ("", pinned.stamp):
        return True
    # A displaced model stands for what its files held when it lost its name, so it does not follow their changes.
    files_changed = stamp.removesuffix(_CASING_CHECKED) != pinned.stamp
    return files_changed and is_displaced(pinned.fingerprint, pinned.name)


def load_encoder(record: ModelRecord, cache: VectorCache) -> Encoder:
    """Load exactly the model that a record identifies."""
    if not record.source:
        raise ModelError(
            f"only imported vectors of {record.name} are here, and they lack a text that this needs: ask for an export "
            f"that covers it, or say where the model is with `compsieve models add {record.name}`"
        )
    if record.source.startswith(KEPT):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.npz")
            path.write_bytes(cache.kept(record))
            return word2vec.load(str(path), record.identity)
    options = {"key_env": record.settings.get("key_env")} if record.backend == Backend.REMOTE else {}
    encoder: Encoder = backend_of(record).load(record.source, record.identity, **options)
    if _state_of_files(record) != record.stamp.removesuffix(_CASING_CHECKED):
        remedy = "restore them" if is_displaced(record.fingerprint, record.name) else "run this again"
        raise ModelError(f"the files of {record.name} have changed since it was identified: {remedy}")
    return encoder


def _state_of_files(record: ModelRecord) -> str:
    """A key that changes whenever a local model's files do. Empty for a model that is not on this disk."""
    if record.backend == Backend.REMOTE or not Path(record.source).is_absolute() or not is_local(record.source):
        return ""
    states = []
    for path in backend_of(record).files(record.source):
        state = path.stat()
        states.append((str(path), state.st_size, state.st_mtime_ns, state.st_ctime_ns))
    return short_key(states)
