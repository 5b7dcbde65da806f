"""Deriving damaged scores and prompts again, for `cache verify --repair`."""

import json

from compsieve.api.stores import Stores
from compsieve.indexer.prompts import PromptOptions, composition_prompts
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.query.scoring import Scoring
from compsieve.store.errors import ModelError
from compsieve.store.files.folder import DamageError
from compsieve.store.model.library import Library
from compsieve.store.workspace.scores import Embedding, prompt_item
from compsieve.store.workspace.stored import Stored
from compsieve.store.workspace.verify import LostScores

from .scores import score


def derive_again(stores: Stores, lost: LostScores) -> None:
    """Record the scores or prompts anew, as they were made."""
    stored = stores.project.by_key(lost.library)
    samples = _stored_samples(stores, stored)
    prompt = PromptOptions.parse(**json.loads(lost.options))
    if lost.concept is None:
        embedding = Embedding(lost.model, lost.fingerprint, lost.mode, lost.options)
        items = [prompt_item(stored, embedding, samples.rows, composition_prompts(samples, prompt))]
    else:
        _check_same_model(stores, lost)
        scoring = Scoring(stores.catalogue.resolve(lost.model, lost.mode), lost.mode, (lost.concept,), prompt)
        _, items = score(stores, stored, samples, scoring)
    stores.project.record(stored, items, samples)


def _check_same_model(stores: Stores, lost: LostScores) -> None:
    is_known = lost.model == DEFAULT_MODEL or stores.cache.model(lost.model)  # resolving any other would ask the hub
    if not is_known or stores.catalogue.resolve(lost.model).fingerprint != lost.fingerprint:
        raise ModelError(f"{lost.model} has since been changed or removed")


def _stored_samples(stores: Stores, stored: Stored) -> Library:
    if isinstance(stored.data, Library):
        return stored.data
    kept = stores.project.read("libraries", stored.key)
    if kept is None:
        raise DamageError(f'the grid "{stored.name}" must be mended first')
    return stored.data.library(kept["row"].to_numpy())
