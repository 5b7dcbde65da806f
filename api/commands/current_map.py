"""A stored library's predicted map as it is now, for figures. Nothing is recorded."""

import json
from dataclasses import fields, replace
from typing import Any

from compsieve.api.inputs.earlier_forms import present_name
from compsieve.api.inputs.evidence import last_objective
from compsieve.api.inputs.objective import columns_called
from compsieve.api.requests.choosing import PredictRequest
from compsieve.api.results.predictions import PredictedMap
from compsieve.api.stores import Stores
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.store.errors import ModelError
from compsieve.store.model.library import Library
from compsieve.store.model.method import Method
from compsieve.store.workspace.predictions import latest_prediction
from compsieve.store.workspace.screens import ScreenRecord, Screens
from compsieve.store.workspace.stored import Stored, displaced_name

from .predict import fit_maps


def current_map(
    stores: Stores, stored: Stored, metric: str | None = None, most: int | None = None, like: ScreenRecord | None = None
) -> PredictedMap:
    """The map that today's readings give, with the options of the library's latest `predict` or `suggest`.

    `like` is a suggestion whose options count instead, and its metric unless one is given. Of more than `most`
    candidates, only a fair sample is predicted.
    """
    options = _options_like(stores, like, metric) if like else _latest_options(stores, stored, metric)
    model = options.get("model", DEFAULT_MODEL)
    if model != DEFAULT_MODEL and not stores.cache.model(model):  # resolving it would ask the hub
        command = "suggest" if like else "predict"
        raise ModelError(
            f"{stored.name} was last predicted with {model}, which this cache lacks: run `{command}` again"
        )
    predicted = fit_maps(stores, stored, PredictRequest(**options), most).maps[0]
    return replace(predicted, present_name=present_name(stores.project, stored))


def _latest_options(stores: Stores, stored: Stored, metric: str | None) -> dict[str, Any]:
    """The keywords of `predict` that repeat the library's latest prediction or suggestion, whichever is later."""
    own = stored.data
    headers = columns_called(own, metric) if metric and isinstance(own, Library) else []
    predicted = latest_prediction(stores.files, stored.key, headers[0] if len(headers) == 1 else metric)
    suggestions = [screen for screen in Screens(stores.files).all([stored.key]) if screen.method is Method.SUGGEST]
    if predicted and not (suggestions and suggestions[-1].created > predicted.created):
        return _with_same_model(stores, predicted.options, predicted.fingerprint) | {"metric": predicted.metric}
    if not suggestions:
        return {"metric": metric}
    last = last_objective(stores.project, stored, metric)
    options = _options_of(stores, suggestions[-1]) | {"metric": metric or (last.metric if last else None)}
    if last is None or last.metric != suggestions[-1].parameters.metric:
        options["scale"] = None  # it was given for another metric
    return options


def _options_like(stores: Stores, screen: ScreenRecord, metric: str | None) -> dict[str, Any]:
    """The keywords of `predict` that repeat a suggestion's model of this metric, or else of its leading one."""
    options = _options_of(stores, screen)
    if metric is None:
        return options
    is_modelled = any(fit and fit.metric == metric for fit in (screen.fit, *screen.further_fits))
    return options | {"metric": metric, "scale": options.get("scale") if is_modelled else None}


def _options_of(stores: Stores, screen: ScreenRecord) -> dict[str, Any]:
    """A suggestion's options, as far as `predict` has them too."""
    shared = {field.name for field in fields(PredictRequest)} - {"learn_from"}  # which is remembered anyway
    parameters = {name: value for name, value in screen.parameters.given().items() if name in shared}
    model = {"model": screen.embedding.model, "mode": screen.embedding.mode, **json.loads(screen.embedding.options)}
    phrase = {"for_metric": screen.parameters.phrase, "no_phrase": screen.parameters.phrase is None}
    return _with_same_model(stores, parameters | model | phrase, screen.embedding.fingerprint)


def _with_same_model(stores: Stores, options: dict[str, Any], fingerprint: str | None) -> dict[str, Any]:
    """The options, with the name that their model has now. Any project on the cache may have given its name away."""
    if fingerprint is None:
        return options
    name = options["model"]
    moved = displaced_name(fingerprint, name)
    holder = stores.cache.model(name)
    if (holder and holder.fingerprint == fingerprint) or not stores.cache.model(moved):
        return options
    return options | {key: moved for key in ("model", "literature") if options.get(key) == name}
