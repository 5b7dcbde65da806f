"""Listing, adding and training models."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from compsieve.api.requests.keywords import taking
from compsieve.api.requests.vectors import AddModelRequest, EndpointGroup, TrainRequest, TransformerGroup
from compsieve.api.stores import Stores
from compsieve.indexer.registry import BUILT_IN, BUNDLED, is_bundled
from compsieve.store.arguments import listed
from compsieve.store.cache.model_record import ModelRecord
from compsieve.store.errors import InputError
from compsieve.store.files.local import expanded
from compsieve.store.wording import option

if TYPE_CHECKING:
    import pandas as pd


def models(stores: Stores) -> "pd.DataFrame":
    """The built-in models and those that the cache knows. One that was never used has no fingerprint yet."""
    import pandas as pd

    return pd.DataFrame(model_rows(stores))


def model_rows(stores: Stores) -> list[dict[str, Any]]:
    rows: dict[str, dict[str, Any]] = {
        name: {"model": name, "backend": backend, "source": source, "fingerprint": None}
        for name, (backend, source) in BUILT_IN.items()
    }
    for name in BUNDLED:
        rows[name]["source"] = "bundled"
    rows |= {record.name: model_row(record) for record in stores.cache.models()}
    return list(rows.values())


def model_row(record: ModelRecord) -> dict[str, Any]:
    source = "bundled" if is_bundled(record) else record.source or "imported vectors"
    return {"model": record.name, "backend": record.backend, "source": source, "fingerprint": record.fingerprint}


@taking(AddModelRequest)
def add_model(
    stores: Stores, name: str, source: str | os.PathLike[str] | None = None, *, request: AddModelRequest
) -> ModelRecord:
    """Name a model: a hub id, a folder, word vectors or an element table as `source`, or an endpoint as `url`.

    An endpoint's key is never stored, only the name of the variable that holds it.
    """
    if not isinstance(source, str | os.PathLike | None):
        raise InputError(f"give a hub id or a path, not a {type(source).__name__}. Save a table as CSV first")
    remote, local = request.given(EndpointGroup), request.given(TransformerGroup)
    if request.url and request.remote_model and not (source or local):
        return stores.catalogue.add(name, remote.pop("url"), **remote)
    if source and not remote:
        return stores.catalogue.add(name, os.fspath(source), **local)
    raise InputError(
        f"give either a hub id or a path, or an endpoint as {option('url')} with {option('remote_model')}; "
        "their options do not mix"
    )


def update_model(stores: Stores, name: str) -> ModelRecord:
    """Move a name on to the model's current revision. The old vectors stay, under the old fingerprint."""
    return stores.catalogue.update(name)


@taking(TrainRequest)
def train(
    stores: Stores,
    files: Sequence[str | os.PathLike[str]] | str | os.PathLike[str],
    name: str,
    *,
    request: TrainRequest,
) -> ModelRecord:
    """Train Word2Vec on literature exports and index their papers. The cache keeps both as `name`."""
    from compsieve.indexer.literature.exports.files import read_papers

    papers = read_papers([expanded(file) for file in listed(files)])
    return stores.corpora.train(name, papers, **request.given(TrainRequest))
