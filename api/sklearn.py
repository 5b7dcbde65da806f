"""Compositions as features in scikit-learn.

>>> from compsieve.api.sklearn import CompositionEmbedder
>>> CompositionEmbedder(model="properties", pool="mean,std").fit_transform(["Fe2O3", {"Ag": 1, "Pd": 4}])
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from compsieve.indexer.features import Featuriser
from compsieve.indexer.registry import Models
from compsieve.store.cache.vectors import VectorCache, default_location
from compsieve.store.errors import InputError, ModelError
from compsieve.store.files.folder import Folder
from compsieve.store.model.composition import SYMBOLS, Vectors
from compsieve.store.model.method import Mode, OnError
from compsieve.store.reading import ReadOptions
from compsieve.store.wording import lacking_options

from .inputs.features import featuriser_of, models_of, refuse_faults
from .inputs.sklearn_samples import Layout, Samples, as_samples, layout_of, read_samples
from .requests.groups import CompositionGroup
from .requests.vectors import EmbedRequest

__all__ = ["CompositionEmbedder"]


@dataclass(frozen=True)
class _Fitted:
    request: EmbedRequest
    layout: Layout
    cache: str
    fingerprints: list[str]
    names: list[str]
    featuriser: Featuriser | None
    """None in mode `prompt`, whose models are not pickled but found in the cache again."""


class CompositionEmbedder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns formulas, {element: amount} dicts, pymatgen Compositions or a DataFrame's rows into float32 vectors.

    Fitting learns nothing from the values. It settles which columns of a DataFrame are read, and takes a copy of the
    element vectors, so a fitted embedder pickles whole and gives the same features on any machine.

    model: w2v, properties, a name that you added, a hub id or a path; or a list of them, to put side by side.
    pool: some of mean, std, min, max, range, avg_dev, mode and variance. The default is the mean, scaled to
        length one unless the model is a table of elements.
    on_error: "raise" lists every row that has no vector, and "nan" fills those rows with NaN.
    The others are the options of `Workspace.embed`, and the cache's location.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = "w2v",
        *,
        pool: str | Sequence[str] | None = None,
        on_error: str = "raise",
        mode: str = "elements",
        template: str | None = None,
        digits: int | None = None,
        formula_column: str | None = None,
        elements: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        balance: str | None = None,
        weight_percent: bool = False,
        cache: str | os.PathLike[str] | None = None,
    ) -> None:
        self.model = model
        self.pool = pool
        self.on_error = on_error
        self.mode = mode
        self.template = template
        self.digits = digits
        self.formula_column = formula_column
        self.elements = elements
        self.exclude = exclude
        self.balance = balance
        self.weight_percent = weight_percent
        self.cache = cache

    def fit(self, X: Any, y: Any = None) -> Self:
        for name in ("feature_names_in_", "n_features_in_"):
            self.__dict__.pop(name, None)
        self.fitted_ = self._settled(self._samples(X))
        if isinstance(X, pd.DataFrame):
            self.n_features_in_ = X.shape[1]
            if all(isinstance(header, str) for header in X.columns):
                self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Vectors:
        samples = list(X) if isinstance(X, Iterator) else X  # fitting would use an iterator up
        return self.fit(samples).transform(samples)

    def transform(self, X: Any) -> Vectors:
        samples = self._samples(X)
        fitted = getattr(self, "fitted_", None) or self._settled(samples)
        featuriser = fitted.featuriser or _found_again(fitted)
        with lacking_options("decimal"):
            mixtures = read_samples(samples, fitted.layout)
        if fitted.request.on_error != OnError.NAN:
            refuse_faults(mixtures, featuriser.faults(mixtures))
        return featuriser.vectors(mixtures)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Such as `w2v_0` and `magpie_std_Electronegativity`."""
        fitted = getattr(self, "fitted_", None) or self._settled([])
        return np.asarray(fitted.names, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.input_tags.string = tags.input_tags.dict = True
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _samples(self, X: Any) -> Samples:
        """An array's columns are those of the table that was fitted, or else the `elements`."""
        elements = EmbedRequest(elements=() if self.elements is None else self.elements).elements
        return as_samples(X, getattr(self, "feature_names_in_", ()), elements)

    def _settled(self, samples: Samples) -> _Fitted:
        options = self.get_params()
        cache = Folder(options.pop("cache") or default_location(), "cache").uri
        request = EmbedRequest(**options)
        if request.on_error == OnError.SKIP:
            raise InputError("a transformer gives a row for each sample, so on_error is 'raise' or 'nan'")
        with lacking_options("decimal"):
            layout = layout_of(samples, ReadOptions(**request.given(CompositionGroup)))
        models = models_of(_catalogue(cache), request)
        is_pooled = request.mode is Mode.ELEMENTS
        featuriser = featuriser_of(models, request, SYMBOLS)
        fingerprints = [model.fingerprint for model in models]
        return _Fitted(request, layout, cache, fingerprints, featuriser.names, featuriser if is_pooled else None)


@lru_cache(maxsize=4)
def _catalogue(cache: str) -> Models:
    """One for each process, so that the clones of a cross-validation load a model once."""
    return Models(VectorCache(cache))


def _found_again(fitted: _Fitted) -> Featuriser:
    models = models_of(_catalogue(fitted.cache), fitted.request)
    if [model.fingerprint for model in models] != fitted.fingerprints:
        raise ModelError("the model has changed since this embedder was fitted: fit it again")
    return featuriser_of(models, fitted.request, [])
