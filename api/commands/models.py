"""Listing, adding and training models."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from compsieve.indexer.registry import BUILT_IN, DEFAULT_MODEL, check_new_name
from compsieve.store.arguments import listed
from compsieve.store.cache.model_record import ModelRecord
from compsieve.store.errors import InputError
from compsieve.store.files.local import expanded

if TYPE_CHECKING:
    import pandas as pd

    from compsieve.api.workspace import Workspace


def models(workspace: "Workspace") -> "pd.DataFrame":
    """The built-in models and those that the cache knows. One that was never used has no fingerprint yet."""
    import pandas as pd

    return pd.DataFrame(model_rows(workspace))


def model_rows(workspace: "Workspace") -> list[dict[str, Any]]:
    rows: dict[str, dict[str, Any]] = {
        name: {"model": name, "backend": backend, "source": source, "fingerprint": None}
        for name, (backend, source) in BUILT_IN.items()
    }
    rows |= {record.name: model_row(record) for record in workspace.cache.models()}
    rows[DEFAULT_MODEL]["source"] = "bundled"
    return list(rows.values())


def model_row(record: ModelRecord) -> dict[str, Any]:
    source = record.source or "imported vectors"
    return {"model": record.name, "backend": record.backend, "source": source, "fingerprint": record.fingerprint}


def add_model(
    workspace: "Workspace",
    name: str,
    source: str | os.PathLike[str] | None = None,
    *,
    url: str | None = None,
    remote_model: str | None = None,
    key_env: str | None = None,
    revision: str | None = None,
    pooling: str | None = None,
    instruction: str | None = None,
    max_length: int | None = None,
    precision: str | None = None,
) -> ModelRecord:
    """Name a model: a hub id, a folder or a file of word vectors as `source`, or an endpoint as `url`.

    `key_env` names the environment variable that holds the endpoint's key; the key itself is never stored.
    """
    remote = _given(remote_model=remote_model, key_env=key_env)
    local = _given(
        revision=revision, pooling=pooling, instruction=instruction, max_length=max_length, precision=precision
    )
    if url and remote_model and not (source or local):
        return workspace.catalogue.add(name, url, **remote)
    if source and not (url or remote):
        return workspace.catalogue.add(name, os.fspath(source), **local)
    raise InputError(
        "give either a hub id or a path, or an endpoint as --url with --remote-model; their options do not mix"
    )


def update_model(workspace: "Workspace", name: str) -> ModelRecord:
    """Move a name on to the model's current revision. The old vectors stay, under the old fingerprint."""
    return workspace.catalogue.update(name)


def train(
    workspace: "Workspace", files: Sequence[str | os.PathLike[str]] | str | os.PathLike[str], name: str, **settings: Any
) -> ModelRecord:
    """Train Word2Vec on literature exports and keep it in the cache as `name`. docs/w2v.md lists the settings."""
    from compsieve.indexer.literature.exports.files import read_documents
    from compsieve.indexer.literature.training.train import train as train_vectors

    check_new_name(name)
    documents = read_documents([expanded(file) for file in listed(files)])
    return workspace.catalogue.add_trained(name, train_vectors(documents, **_given(**settings)))


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}
