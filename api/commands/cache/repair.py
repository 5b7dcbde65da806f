"""`cache verify`: find damage, and repair it. Lost scores and prompts are derived again."""

import json
from dataclasses import dataclass
from functools import partial
from itertools import chain

from compsieve.api.commands.scores import score
from compsieve.api.stores import Stores
from compsieve.indexer.prompts import PromptOptions, composition_prompts
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.query.scoring import Scoring
from compsieve.store.cache.verify import Fault, cache_faults
from compsieve.store.errors import ModelError, StoreError
from compsieve.store.files.folder import DamageError
from compsieve.store.model.library import Library
from compsieve.store.workspace.scores import Embedding, prompt_item
from compsieve.store.workspace.stored import Stored
from compsieve.store.workspace.verify import LostScores, workspace_faults


@dataclass(frozen=True)
class Damage:
    subject: str
    problem: str
    remedy: str
    """What was done, or what to do."""
    repaired: bool


def verify(stores: Stores, *, repair: bool = False) -> list[Damage]:
    """Read every file of the cache and the workspace, and list what is damaged. Changes nothing unless asked to.

    A repair keeps every readable vector and derives scores and screens again. Only a library's own data and a trained
    model cannot be derived; their entries say what to do.
    """
    faults = chain(cache_faults(stores.cache), workspace_faults(stores.project, partial(_derive_again, stores)))
    return [_handled(fault, repair) for fault in faults]


def _handled(fault: Fault, repair: bool) -> Damage:
    if fault.repair is None:
        return Damage(fault.subject, fault.problem, fault.remedy, False)
    if not repair:
        return Damage(fault.subject, fault.problem, f"`compsieve cache verify --repair` will {fault.remedy}", False)
    try:
        return Damage(fault.subject, fault.problem, fault.repair() or f"done: {fault.remedy}", True)
    except StoreError as error:
        return Damage(fault.subject, fault.problem, f"the repair failed: {error}", False)


def _derive_again(stores: Stores, lost: LostScores) -> None:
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
