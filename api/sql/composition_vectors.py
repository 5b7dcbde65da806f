"""The vectors of the stored samples, for the view `composition_vectors`. A query never runs a model or writes."""

import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet
from scipy.sparse import vstack

from compsieve.api.inputs.features import statistics_of
from compsieve.indexer.embedder import Model
from compsieve.indexer.features import Featuriser, Pooled
from compsieve.indexer.registry import BUNDLED, DEFAULT_MODEL, Models
from compsieve.query.sql.database import ArrowFunction, LazyTable
from compsieve.query.sql.views import POOLED_VECTOR
from compsieve.store.arguments import listed
from compsieve.store.cache.model_record import Backend, ModelRecord
from compsieve.store.errors import CompsieveError, NotFoundError
from compsieve.store.model.composition import Ints, Mask
from compsieve.store.model.mixtures import ELEMENTS, Mixtures, sparse
from compsieve.store.wording import listing, shorten
from compsieve.store.workspace import WorkspaceFiles
from compsieve.store.workspace.catalog import Catalog
from compsieve.store.workspace.indexed import indexed_concepts
from compsieve.store.workspace.stored import displaced_name

_MODELS = pa.schema({"model": pa.string(), "fingerprint": pa.string()})
_VECTOR = pa.list_(pa.float32())


class CompositionVectors:
    """The function reads a library when it is first asked for it, so `catalog` is that of the whole workspace.

    The view lists the workspace's own models, since an export hands it on. The function takes any that `embed` does.
    """

    def __init__(self, files: WorkspaceFiles, catalogue: Models, catalog: Catalog, for_others: bool) -> None:
        self._files = files
        self._catalogue = catalogue
        self._catalog = catalog
        self._for_others = for_others
        self._models: dict[str, Model] | None = None
        self._featurisers: dict[tuple[str, str], Featuriser] = {}
        self._libraries: dict[str, tuple[Ints, Mixtures] | None] = {}
        self._loading = threading.Lock()

    def source(self) -> LazyTable:
        """The models, and the function that gives a sample's vector under one."""
        parameters = ("VARCHAR", "BIGINT", "VARCHAR", "VARCHAR")
        return LazyTable(_MODELS, self._listed, (ArrowFunction(POOLED_VECTOR, self._vectors, parameters, "FLOAT[]"),))

    def forget_models(self) -> None:
        """Have them looked up again. A model can be added or changed while the workspace stays the same."""
        with self._loading:
            self._models = None
            self._featurisers = {}

    def _listed(self) -> Iterator[pa.Table]:
        self.forget_models()
        with self._loading:
            models = self._known_models()
        yield pa.table([list(models), [model.fingerprint for model in models.values()]], schema=_MODELS)

    def _known_models(self) -> dict[str, Model]:
        """The bundled model, those that the workspace has used and, for its own user, the named element tables."""
        if self._models is not None:
            return self._models
        whole = Catalog.of(self._files)
        used = {one for section in ("scores", "screens") for one in whole.entries(section)["fingerprint"].to_pylist()}
        used.update(indexed_concepts(self._files))
        cache = self._catalogue.cache
        # A model whose file was edited has another fingerprint, and is still the one that the workspace uses.
        pinned = cache.models()
        records = [*pinned, *cache.fingerprints()]
        used_files = {(_first_name(one), one.source) for one in records if one.fingerprint in used and one.stamp}
        models = {DEFAULT_MODEL: self._catalogue.bundled(DEFAULT_MODEL)}
        for record in pinned:
            is_named_table = record.backend == Backend.ELEMENT_TABLE and not Path(record.name).is_absolute()
            is_offered = is_named_table and not self._for_others
            is_used = record.fingerprint in used or (record.name, record.source) in used_files
            if record.name not in models and (is_offered or is_used) and (model := self._current(record)):
                models[record.name] = model
                if record.fingerprint in used and model.fingerprint != record.fingerprint:
                    # As the cache will name it once any project runs the edited model.
                    earlier = replace(record, name=displaced_name(record.fingerprint, record.name))
                    models[earlier.name] = self._catalogue.model_of(earlier)
        self._models = models
        return models

    def _current(self, record: ModelRecord) -> Model | None:
        """A record's model. A local one follows its files, as in `embed`, and is None while they are unreadable."""
        try:
            return self._catalogue.as_on_disk(record)
        except (CompsieveError, OSError):  # it must not stop queries of other models; `index` then gives the cause
            return None

    def _vectors(
        self, libraries: pa.ChunkedArray, rows: pa.ChunkedArray, models: pa.ChunkedArray, pools: pa.ChunkedArray
    ) -> pa.ChunkedArray:
        """A vector for each row of the arguments, or null where there is none."""
        keys = ["library", "model", "pool"]
        asked = pa.table([libraries, models, pools, np.arange(len(rows))], names=[*keys, "place"])
        groups = asked.group_by(keys, use_threads=False).aggregate([("place", "list")])
        numbers = pc.fill_null(rows, 0).to_numpy()
        order = np.full(len(rows), -1)
        parts: list[pa.Array] = []
        for key, places in zip(groups.select(keys).to_pylist(), groups["place_list"], strict=True):
            if None not in key.values():
                places = places.values.to_numpy()
                is_found, vectors = self._of_rows(numbers[places], **key)
                order[places[is_found]] = sum(len(part) for part in parts) + np.flatnonzero(is_found)
                parts.append(vectors)
        column = pa.chunked_array(parts, _VECTOR)
        return column if np.array_equal(order, np.arange(len(column))) else column.take(pa.array(order, mask=order < 0))

    def _of_rows(self, rows: Ints, library: str, model: str, pool: str) -> tuple[Mask, pa.Array]:
        """Which of a library's rows have a vector, and a list for each row."""
        with self._loading:
            featuriser = self._featuriser(model, pool)
            if library not in self._libraries:
                self._libraries[library] = self._read(library)
            found = self._libraries[library]
        if found is None:
            return np.zeros(len(rows), bool), pa.array([], _VECTOR)
        stored_rows, mixtures = found
        positions = np.searchsorted(stored_rows, rows).clip(max=len(stored_rows) - 1)
        vectors = featuriser.vectors(mixtures.take(positions))
        is_found = (stored_rows[positions] == rows) & ~np.isnan(vectors[:, 0])
        starts = np.arange(len(rows) + 1, dtype=np.int32) * vectors.shape[1]
        return is_found, pa.ListArray.from_arrays(starts, vectors.ravel())

    def _featuriser(self, name: str, pool: str) -> Featuriser:
        featuriser = self._featurisers.get((name, pool))
        if featuriser is None:
            model = self._model(name)
            part = Pooled.of(model, sorted(self._catalog.elements()), statistics_of(listed(pool, True)))
            featuriser = self._featurisers[name, pool] = Featuriser([part])
        return featuriser

    def _model(self, name: str) -> Model:
        models = self._known_models()
        if name in models:
            return models[name]
        if name in BUNDLED:
            return self._catalogue.bundled(name)
        named = {one.name: one for one in self._catalogue.cache.models() if not Path(one.name).is_absolute()}
        if name not in named:
            known = listing(sorted({*BUNDLED, *models, *named}))
            raise NotFoundError(f'there is no model "{shorten(name)}"; there are {known}')
        model = self._current(named[name])
        if model is None or not model.element_features(ELEMENTS):
            raise NotFoundError(
                f'no element vectors of "{name}" are at hand, and a query runs no model: `embed` the library with it'
            )
        return model

    def _read(self, name: str) -> tuple[Ints, Mixtures] | None:
        """A library's row numbers and compositions. None if it has no stored rows."""
        catalog = self._catalog.only([name], [])
        entries = catalog.entries("libraries").to_pylist()
        if not entries:
            known = listing(self._catalog.entries("libraries")["name"].to_pylist())
            raise NotFoundError(f'there is no library "{shorten(name)}"; the workspace has {known or "none"}')
        if not entries[0]["rows"]:
            return None
        elements = entries[0]["elements"]
        rows, parts = [], []
        with parquet.ParquetFile(catalog.checked_paths("libraries")[0]) as file:
            for batch in file.iter_batches(columns=["row", *elements]):
                rows.append(batch["row"].to_numpy())
                parts.append(sparse(elements, np.stack([batch[one].to_numpy() for one in elements]).T))
        return np.concatenate(rows), Mixtures(vstack(parts, "csr"))


def _first_name(record: ModelRecord) -> str:
    """A model's name before another took it."""
    return record.name.removesuffix(displaced_name(record.fingerprint, ""))
