"""Notes on names that stand for another model than the one a workspace used. All projects share a cache's names."""

from collections.abc import Iterable

from compsieve.api.stores import Stores
from compsieve.indexer.embedder import Model
from compsieve.indexer.registry import is_bundled
from compsieve.store.cache.model_record import ModelRecord
from compsieve.store.errors import StoreError
from compsieve.store.wording import option
from compsieve.store.workspace.indexed import indexed_concepts
from compsieve.store.workspace.stored import displaced_name
from compsieve.store.workspace.used_models import last_fingerprint


def changed_models(stores: Stores, models: Iterable[Model]) -> list[str]:
    """As `changed_records`, for models that are open."""
    return changed_records(stores, [model.record for model in models])


def changed_records(stores: Stores, models: Iterable[ModelRecord]) -> list[str]:
    """A note for each model whose name the workspace last used for another, with the name which that one has now."""
    notes = []
    for model in models:
        earlier = None if is_bundled(model) else _earlier_fingerprint(stores, model)
        if earlier is None:
            continue
        moved = displaced_name(earlier, model.name)
        if stores.cache.model(moved):
            advice = f"The earlier one is now {moved}: to go on with it, give {option('model', moved)}."
        else:
            advice = f"The earlier one had the fingerprint {earlier}."
        notes.append(f"{model.name} is another model than when this workspace last used it. {advice}")
    return notes


def _earlier_fingerprint(stores: Stores, model: ModelRecord) -> str | None:
    """The fingerprint that the workspace last used under the model's name, unless it is the model's own."""
    try:
        last = last_fingerprint(stores.files, model.name)
    except StoreError:  # embedding needs no workspace, so a damaged one must not stop it
        return None
    # `index` records neither a name nor a time. The cache knows which fingerprints have had this name.
    indexed = indexed_concepts(stores.files)
    if last == model.fingerprint or model.fingerprint in indexed:
        return None
    return last or next((one for one in indexed if stores.cache.model(displaced_name(one, model.name))), None)
