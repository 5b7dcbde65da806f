"""From a model's name to its fingerprint, and only when a vector is missing, to the model itself."""

import difflib
import hashlib
import importlib
import logging
import re
import tempfile
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from compsieve.store.cache.model_record import ModelRecord
from compsieve.store.cache.vectors import KEPT, VectorCache
from compsieve.store.errors import InputError, ModelError, NotFoundError, ServiceError, StoreError
from compsieve.store.files.local import is_local
from compsieve.store.keys import short_key
from compsieve.store.workspace.stored import displaced_name, is_displaced

from .embedder import MODES, Model
from .encoders.base import Encoder
from .encoders.word2vec import model as word2vec

DEFAULT_MODEL = "w2v"
BUILT_IN = {
    "w2v": ("word2vec", str(word2vec.BUNDLED)),
    "matscibert": ("transformer", "m3rg-iitd/matscibert"),
    "qwen": ("transformer", "Qwen/Qwen3-Embedding-0.6B"),
}

_NAME = re.compile(r"\w[\w.+-]{0,99}")


class Models:
    """The models of one cache. Each is loaded at most once."""

    def __init__(self, cache: VectorCache) -> None:
        self.cache = cache
        self._encoders: dict[tuple[str, str], Encoder] = {}
        self._loading: dict[tuple[str, str], threading.Lock] = {}

    def resolve(self, name: str, mode: str = "elements") -> Model:
        """A built-in or added name, a local path or a hub id. A hub model stays at the revision first resolved."""
        if mode not in MODES:
            raise InputError(f'the mode must be elements or prompt, not "{mode}"')
        name, pinned = self._look_up(name)
        if name == DEFAULT_MODEL or pinned is None:
            backend, source = BUILT_IN.get(name) or _classify(name)
            wanted = ModelRecord(name, backend, source, {})
        else:
            wanted = pinned
        if mode == "prompt" and wanted.backend == "word2vec":
            raise InputError(
                f"prompt mode needs a transformer or a remote model, but {name} is a Word2Vec model, which has "
                "vectors for single words only: use --mode elements, or another --model"
            )
        if pinned is not None and (is_displaced(pinned.fingerprint, name) or _stamp(wanted) in ("", pinned.stamp)):
            return self._model(pinned)
        try:
            record = self._identified(wanted)
        except (InputError, ServiceError) as error:
            if name in BUILT_IN or is_local(wanted.source):
                raise
            raise NotFoundError(f'unknown model "{name}" ({self._hint(name)}): {error}') from error
        with suppress(StoreError):  # a read-only cache still serves its vectors; storing one reports the cause
            self.cache.pin(record)
        return self._model(record)

    def add(self, name: str, source: str, **settings: Any) -> ModelRecord:
        """Give a name to a hub id, a local path or, with the setting `remote_model`, an endpoint's URL."""
        check_new_name(name)
        backend, source = ("remote", source) if "remote_model" in settings else _classify(source)
        if backend == "word2vec" and settings:
            raise InputError(f"{', '.join(settings)}: word vectors take no such setting")
        return self._take_name(self._anew(ModelRecord(name, backend, source, {}, settings), self.cache.model(name)))

    def add_trained(self, name: str, vectors: word2vec.WordVectors) -> ModelRecord:
        """Keep word vectors in the cache, where every project finds them by name."""
        check_new_name(name)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.npz")
            vectors.save(path)
            data, identity = path.read_bytes(), word2vec.identify(str(path))
        file = f"{hashlib.sha256(data).hexdigest()[:16]}.npz"
        self.cache.keep_file(file, data)
        record = ModelRecord(name, "word2vec", KEPT + file, identity, rare_elements=vectors.rare_elements())
        return self._take_name(record)

    def update(self, name: str) -> ModelRecord:
        """Resolve a name afresh. A changed model gets a new fingerprint; the old vectors stay under the old one."""
        pinned = self.resolve(name).record
        if not pinned.source or pinned.source.startswith(KEPT):
            origin = "was trained here" if pinned.source else "is only imported vectors"
            raise InputError(f"{name} {origin}, so there is no source to update it from")
        record = self._anew(pinned, pinned)
        self.cache.pin(record)
        return record

    def _take_name(self, record: ModelRecord) -> ModelRecord:
        old = self.cache.model(record.name)
        if old and old.fingerprint != record.fingerprint:  # it may have taken hours, and other projects may use it
            moved = replace(old, name=displaced_name(old.fingerprint, old.name))
            self.cache.pin(moved)
            logging.getLogger("compsieve").warning(f"The earlier {old.name} is now {moved.name}.")
        self.cache.pin(record)
        return record

    def _look_up(self, name: str) -> tuple[str, ModelRecord | None]:
        """A plain name is a model's before it is a folder's. A path is known by its absolute form."""
        pinned = self.cache.model(name)
        if name in BUILT_IN or (pinned and _NAME.fullmatch(name)) or not is_local(name):
            return name, pinned
        path = str(Path(name).expanduser().resolve())
        pinned = self.cache.model(path)
        return path, pinned if pinned and pinned.source else None  # imported vectors are of someone else's files

    def _hint(self, name: str) -> str:
        names = sorted({*BUILT_IN, *(known.name for known in self.cache.models())})
        near = difflib.get_close_matches(name.lower(), names, n=3)
        return f"did you mean {', '.join(near)}?" if near else f"named models: {', '.join(names)}"

    def _anew(self, wanted: ModelRecord, old: ModelRecord | None) -> ModelRecord:
        """A remote model keeps its fingerprint while its vectors differ by no more than rounding."""
        record = self._identified(wanted)
        if (
            old
            and record.backend == old.backend == "remote"
            and _backend(record).same_model(old.identity, record.identity)
        ):
            return replace(record, identity=old.identity)
        return record

    def _identified(self, record: ModelRecord) -> ModelRecord:
        stamp = _stamp(record)  # taken first, so that a change during hashing is noticed next time
        identity = _backend(record).identify(record.source, **record.settings)
        record = replace(record, identity=identity, stamp=stamp)
        if record.backend == "word2vec":
            record = replace(record, rare_elements=self._model(record).word_vectors().rare_elements())
        return record

    def _model(self, record: ModelRecord) -> Model:
        return Model(record, self.cache, lambda: self._encoder(record))

    def _encoder(self, record: ModelRecord) -> Encoder:
        key = (record.fingerprint, short_key(record.source, record.settings))
        with self._loading.setdefault(key, threading.Lock()):
            if key not in self._encoders:
                self._encoders[key] = load_encoder(record, self.cache)
            return self._encoders[key]


def load_encoder(record: ModelRecord, cache: VectorCache) -> Encoder:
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
    options = {"key_env": record.settings.get("key_env")} if record.backend == "remote" else {}
    encoder: Encoder = _backend(record).load(record.source, record.identity, **options)
    if _stamp(record) != record.stamp:
        remedy = "restore them" if is_displaced(record.fingerprint, record.name) else "run this again"
        raise ModelError(f"the files of {record.name} have changed since it was identified: {remedy}")
    return encoder


def check_new_name(name: str) -> None:
    if name == DEFAULT_MODEL:
        raise InputError(f"{DEFAULT_MODEL} is the bundled model: choose another name")
    if not _NAME.fullmatch(name):
        raise InputError(f'a model\'s name may hold letters, digits and . _ + - only, so "{name}" will not do')


def _classify(source: str) -> tuple[str, str]:
    """The backend and the lasting form of a path or hub id."""
    if not is_local(source):
        if source.startswith((".", "/", "~")):
            raise NotFoundError(f"unknown model: there is no file or folder {source}")
        return "transformer", source
    path = Path(source).expanduser().resolve()
    return ("word2vec" if path.is_file() else "transformer"), str(path)


def _stamp(record: ModelRecord) -> str:
    """Changes whenever a local model's files do. Empty for a model that is not on this disk."""
    if record.backend == "remote" or not Path(record.source).is_absolute() or not is_local(record.source):
        return ""
    states = [(str(path), path.stat()) for path in _backend(record).files(record.source)]
    return short_key([(path, state.st_size, state.st_mtime_ns, state.st_ctime_ns) for path, state in states])


def _backend(record: ModelRecord) -> ModuleType:
    return importlib.import_module(f".encoders.{record.backend}.model", __package__)
