"""`embed`: the vectors of texts or compositions, through the cache."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from compsieve.api.inputs.sources import Source
from compsieve.api.notes import warn
from compsieve.api.requests.keywords import taking
from compsieve.api.requests.vectors import EmbedRequest, FeatureGroup
from compsieve.api.stores import Stores
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.store.errors import InputError
from compsieve.store.files.local import is_local
from compsieve.store.model.composition import Vectors
from compsieve.store.model.method import OnError
from compsieve.store.wording import counted, option

from .changed_models import changed_models

if TYPE_CHECKING:
    from compsieve.api.results.embedded import Embedded

_NOTED_ROWS = 10


@taking(EmbedRequest)
def embed(
    stores: Stores,
    texts: Sequence[str] | str | None = None,
    *,
    compositions: Source | None = None,
    request: EmbedRequest,
) -> Vectors:
    """One float32 row for each text, taken as it is, or for each of the compositions.

    `compositions` is any source that `screen` takes, such as a list of formulas. The vectors of several models, and
    several statistics, stand side by side.
    """
    if texts is not None and compositions is None:
        if hasattr(texts, "columns") or isinstance(texts, Mapping | os.PathLike):  # its headers or keys are texts too
            raise InputError(f"texts are a list of strings; a {type(texts).__name__} goes in compositions=")
        if isinstance(texts, str) and (stores.project.key_of(texts) or is_local(texts, Path.is_file)):
            warn(f'"{texts}" is taken as a text. For the samples of that library or file, give compositions="{texts}".')
        return _of_texts(stores, [texts] if isinstance(texts, str) else list(texts), request)
    if texts is None and compositions is not None:
        return embedded(stores, compositions, request).to_numpy()
    raise InputError("give either texts or compositions=")


def embedded(stores: Stores, source: Source, request: EmbedRequest) -> "Embedded":
    """A source's vectors, ready to be computed block by block. Whatever can go wrong has been raised by then."""
    # These import SciPy's sparse matrices, which other commands have no need of.
    from compsieve.api.inputs.features import describe_faults, featuriser_of, mixtures_of, models_of, refuse_faults
    from compsieve.api.results.embedded import Embedded
    from compsieve.indexer.features import Prompted

    reading = mixtures_of(stores.project, source, request)
    mixtures = reading.mixtures
    notes = list(reading.warnings)
    warn(*notes)
    if not len(mixtures):
        raise InputError("there is no composition to embed")
    models = models_of(stores.catalogue, request)
    changed = changed_models(stores, models)
    warn(*changed)
    notes += changed
    featuriser = featuriser_of(models, request, mixtures.elements)
    faults = featuriser.faults(mixtures)
    is_skipping = request.on_error == OnError.SKIP and len(faults) < len(mixtures)
    if not (is_skipping or request.on_error == OnError.NAN):
        refuse_faults(mixtures, faults)
    elif faults:
        fate = "left out" if is_skipping else "NaN for"
        notes.append(f"{fate} {counted(len(faults), 'row')}:{describe_faults(mixtures, faults, _NOTED_ROWS)}")
        warn(notes[-1])
    for part in featuriser.parts:
        if isinstance(part, Prompted):
            part.precompute(mixtures)
    positions = np.delete(np.arange(len(mixtures)), list(faults) if is_skipping else [])
    return Embedded(mixtures, featuriser, positions, {model.name: model.fingerprint for model in models}, notes)


def _of_texts(stores: Stores, texts: list[str], request: EmbedRequest) -> Vectors:
    if not all(isinstance(text, str) for text in texts):
        raise InputError("texts must all be strings; compositions go in compositions=")
    if given := request.given(FeatureGroup):
        raise InputError(f"{option(next(iter(given)))} is for formulas, which go in compositions=")
    models = [stores.catalogue.resolve(name) for name in request.model or [DEFAULT_MODEL]]
    warn(*changed_models(stores, models))
    first, *others = [model.embed(texts) for model in models]
    return np.hstack([first, *others]) if others else first
