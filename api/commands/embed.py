"""`embed`: the vectors of texts or compositions, through the cache."""

from collections.abc import Sequence

from compsieve.api.inputs.candidates import all_samples
from compsieve.api.inputs.sources import Source, left_out_notes, open_source, or_formula
from compsieve.api.requests.keywords import taking
from compsieve.api.requests.vectors import EmbedRequest
from compsieve.api.stores import Stores
from compsieve.store.errors import InputError
from compsieve.store.model.composition import Vectors

from .scores import checked_scoring, prompt_options


@taking(EmbedRequest)
def embed(
    stores: Stores,
    texts: Sequence[str] | str | None = None,
    *,
    compositions: Source | None = None,
    request: EmbedRequest,
) -> Vectors:
    """One float32 row for each text, taken as it is, or for each of the compositions.

    `compositions` is any source that `screen` takes, such as a list of formulas.
    """
    if texts is not None and compositions is None:
        return _of_texts(stores, [texts] if isinstance(texts, str) else list(texts), request)
    if texts is None and compositions is not None:
        return _of_compositions(stores, compositions, request)
    raise InputError("give either texts or compositions=")


def _of_texts(stores: Stores, texts: list[str], request: EmbedRequest) -> Vectors:
    if not all(isinstance(text, str) for text in texts):
        raise InputError("texts must all be strings; compositions go in compositions=")
    return stores.catalogue.resolve(request.model).embed(texts)


def _of_compositions(stores: Stores, compositions: Source, request: EmbedRequest) -> Vectors:
    opened = open_source(stores.project, or_formula(stores.project, compositions))
    samples = all_samples(opened.stored)
    if samples is None:
        raise InputError(f"{opened.stored.name} has too many compositions to hold their vectors: use a coarser step")
    is_short = isinstance(compositions, list) and len(samples) != len(compositions)
    if opened.left_out or is_short or samples.rows[-1] != len(samples):
        causes = "".join(f"\n{note}" for note in left_out_notes(opened.left_out[:10]))
        raise InputError(
            f"some rows have no composition, so the vectors would not line up with them: drop those rows{causes}"
        )
    model = stores.catalogue.resolve(request.model, request.mode)
    return checked_scoring(model, request.mode, prompt_options(request)).composition_vectors(samples)
