"""From a model's name to its fingerprint, and only when a vector is missing, to the model itself."""

import difflib
import logging
import re
import tempfile
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from compsieve.store.cache.model_record import Backend, ModelRecord
from compsieve.store.cache.vectors import KEPT, VectorCache
from compsieve.store.errors import InputError, NotFoundError, ServiceError, StoreError
from compsieve.store.files.local import checksum_of, is_local
from compsieve.store.keys import short_key
from compsieve.store.model.method import Mode
from compsieve.store.wording import option
from compsieve.store.workspace.stored import displaced_name, is_displaced

from .embedder import Model
from .encoders.base import Encoder
from .encoders.element_tables import properties
from .encoders.word2vec import model as word2vec
from .model_sources import backend_of, classify, is_current, load_encoder, stamp_of
from .table_model import TableModel

DEFAULT_MODEL = "w2v"
BUILT_IN = {
    "w2v": (Backend.WORD2VEC, str(word2vec.BUNDLED)),
    "properties": (Backend.ELEMENT_TABLE, str(properties.TABLE)),
    "matscibert": (Backend.TRANSFORMER, "m3rg-iitd/matscibert"),
    "qwen": (Backend.TRANSFORMER, "Qwen/Qwen3-Embedding-0.6B"),
}
BUNDLED = (DEFAULT_MODEL, "properties")
"""The built-in models that come with the package, and follow it when it is upgraded."""

_NAMES_LOCK = "names"  # or of two models that take one name at once, one would be left with none
_NAME = re.compile(r"\w[\w.+-]{0,99}")


class Models:
    """The models of one cache. Each is loaded at most once."""

    def __init__(self, cache: VectorCache) -> None:
        self.cache = cache
        self._encoders: dict[tuple[str, str], Encoder] = {}
        self._loading: dict[tuple[str, str], threading.Lock] = {}

    def resolve(self, name: str, mode: str = Mode.ELEMENTS) -> Model:
        """The model of a built-in or added name, a local path or a hub id. A hub model keeps its first revision."""
        if mode not in list(Mode):
            raise InputError(f'the mode must be elements or prompt, not "{mode}"')
        name, pinned = self._look_up(name)
        if pinned is None or is_bundled(pinned):
            backend, source = BUILT_IN.get(name) or classify(name)
            wanted = ModelRecord(name, backend, source, {})
        else:
            wanted = pinned
        if mode == Mode.PROMPT and not wanted.has_prompts:
            kind = "an element table" if wanted.backend == Backend.ELEMENT_TABLE else "a Word2Vec model"
            raise InputError(
                f"prompt mode needs a transformer or a remote model, but {name} is {kind}, which has "
                f"vectors for single words only: use {option('mode', 'elements')}, or another {option('model')}"
            )
        if pinned is not None and is_current(pinned, wanted):
            return self.model_of(pinned)
        try:
            record = self._identified(wanted)
        except (InputError, ServiceError) as error:
            if name in BUILT_IN or is_local(wanted.source):
                raise
            raise NotFoundError(f'unknown model "{name}" ({self._hint(name)}){_hub_answer(name, error)}') from error
        with suppress(StoreError):  # a read-only cache still serves its vectors; storing one reports the cause
            if is_bundled(record) or (pinned and is_displaced(pinned.fingerprint, name)):
                self.cache.pin(record)
            else:
                self._take_name(record)
        return self.model_of(record)

    def bundled(self, name: str) -> Model:
        """As `resolve` for one of `BUNDLED`, but with nothing written to the cache."""
        backend, source = BUILT_IN[name]
        wanted = ModelRecord(name, backend, source, {})
        pinned = self.cache.model(name)
        return self.model_of(pinned if pinned and is_current(pinned, wanted) else self._identified(wanted))

    def as_on_disk(self, pinned: ModelRecord) -> Model:
        """The model that `resolve` would give for a pinned record, but with nothing written to the cache."""
        return self.model_of(pinned if is_current(pinned, pinned) else self._identified(pinned))

    def add(self, name: str, source: str, **settings: Any) -> ModelRecord:
        """Give a name to a hub id, a local path or, with the setting `remote_model`, an endpoint's URL."""
        check_new_name(name)
        backend, source = (Backend.REMOTE, source) if "remote_model" in settings else classify(source)
        wanted = ModelRecord(name, backend, source, {}, settings)
        if settings and not wanted.has_prompts:
            raise InputError(f"{', '.join(settings)}: word vectors take no such setting, nor do element tables")
        return self._take_name(self._identified_again(wanted, self.cache.model(name)))

    def add_trained(self, name: str, vectors: word2vec.WordVectors, index: Path | None = None) -> ModelRecord:
        """Keep word vectors and the index of their papers in the cache, where every project finds them by name."""
        check_new_name(name)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.npz")
            vectors.save(path)
            identity = word2vec.identify(str(path))
            file = f"{checksum_of(path)[:16]}.npz"
            self.cache.keep_file(file, path.read_bytes())
        record = _with_vocabulary(ModelRecord(name, Backend.WORD2VEC, KEPT + file, identity), vectors)
        if index is not None:
            self.cache.indexes.keep(record.fingerprint, index)
        return self._take_name(record)

    def update(self, name: str) -> ModelRecord:
        """Resolve a name afresh. A changed model gets a new fingerprint; the old vectors stay under the old one."""
        pinned = self.resolve(name).record
        if not pinned.source or pinned.source.startswith(KEPT):
            origin = "was trained here" if pinned.source else "is only imported vectors"
            raise InputError(f"{name} {origin}, so there is no source to update it from")
        record = self._identified_again(pinned, pinned)
        self.cache.pin(record)
        return record

    def name_imported(self, record: ModelRecord) -> ModelRecord:
        """Pin a record, as `name@hash` if another model has taken its name meanwhile. One that is pinned stays."""
        with self.cache.folder.lock(_NAMES_LOCK):
            here = self.cache.model(record.name)
            if here and here.fingerprint != record.fingerprint:
                record = _moved_aside(record)
            if self.cache.model(record.name) is None:
                self.cache.pin(record)
        return record

    def _take_name(self, record: ModelRecord) -> ModelRecord:
        """Pin a record. A different model that had its name is kept as `name@hash`."""
        with self.cache.folder.lock(_NAMES_LOCK):
            old = self.cache.model(record.name)
            if old and old.fingerprint != record.fingerprint:  # it may have taken hours, and other projects may use it
                moved = _moved_aside(old)
                self.cache.pin(moved)
                logging.getLogger("compsieve").warning(f"The earlier {old.name} is now {moved.name}.")
            self.cache.pin(record)
        return record

    def _look_up(self, name: str) -> tuple[str, ModelRecord | None]:
        """The name under which a model is pinned, and its record if there is one.

        A plain name is a model's before it is a folder's. A path is known by its absolute form.
        """
        pinned = self.cache.model(name)
        if name in BUILT_IN or (pinned and _NAME.fullmatch(name)) or not is_local(name):
            return name, pinned
        path = str(Path(name).expanduser().resolve())
        pinned = self.cache.model(path)
        if pinned and not pinned.source:  # imported vectors, which are of someone else's file at this path
            return path, None
        return path, pinned

    def _hint(self, name: str) -> str:
        """Advice for an unknown name."""
        names = sorted({*BUILT_IN, *(known.name for known in self.cache.models())})
        near = difflib.get_close_matches(name.lower(), names, n=3)
        return f"did you mean {', '.join(near)}?" if near else f"named models: {', '.join(names)}"

    def _identified_again(self, wanted: ModelRecord, old: ModelRecord | None) -> ModelRecord:
        """Identify a model. A remote one keeps its old fingerprint while its vectors differ only by rounding."""
        record = self._identified(wanted)
        if old is None or old.backend != Backend.REMOTE or record.backend != Backend.REMOTE:
            return record
        is_same = backend_of(record).same_model(old.identity, record.identity)
        return replace(record, identity=old.identity) if is_same else record

    def _identified(self, record: ModelRecord) -> ModelRecord:
        """The record with the identity that its source has now."""
        stamp = stamp_of(record)  # taken first, so that a change during hashing is noticed next time
        identity = backend_of(record).identify(record.source, **record.settings)
        record = replace(record, identity=identity, stamp=stamp)
        if record.backend == Backend.WORD2VEC:
            return _with_vocabulary(record, self.model_of(record).word_vectors())
        return record

    def model_of(self, record: ModelRecord) -> Model:
        """The model of a record as it stands."""
        kind = TableModel if record.backend == Backend.ELEMENT_TABLE else Model
        return kind(record, self.cache, lambda: self._encoder(record))

    def _encoder(self, record: ModelRecord) -> Encoder:
        key = (record.fingerprint, short_key(record.source, record.settings))
        with self._loading.setdefault(key, threading.Lock()):
            if key not in self._encoders:
                self._encoders[key] = load_encoder(record, self.cache)
            return self._encoders[key]


def is_bundled(record: ModelRecord) -> bool:
    """Whether a record has the name and the kind of a bundled model. Another kind had the name first, and keeps it."""
    return record.name in BUNDLED and record.backend == BUILT_IN[record.name][0]


def check_new_name(name: str) -> None:
    if name in BUNDLED:
        raise InputError(f"{name} is the bundled model: choose another name")
    if not _NAME.fullmatch(name):
        raise InputError(f'a model\'s name may hold letters, digits and . _ + - only, so "{name}" will not do')


def _hub_answer(name: str, error: Exception) -> str:
    """Why the hub did not supply an unknown name. Its client is worth installing only for a name such as owner/name."""
    if not isinstance(error.__cause__, ImportError):
        return f": {error}"
    return f". If it is a Hugging Face id, {error}" if name.count("/") == 1 else ""


def _with_vocabulary(record: ModelRecord, vectors: word2vec.WordVectors) -> ModelRecord:
    """The record of word vectors, completed with what only their vocabulary shows."""
    identity = record.identity | vectors.casing_identity()
    return replace(record, identity=identity, rare_elements=vectors.rare_elements())


def _moved_aside(record: ModelRecord) -> ModelRecord:
    return replace(record, name=displaced_name(record.fingerprint, record.name))
