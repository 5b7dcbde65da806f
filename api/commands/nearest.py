"""`nearest`: the cached texts whose vectors are nearest to a text's."""

from typing import TYPE_CHECKING

import pyarrow as pa

from compsieve.api.notes import warn
from compsieve.api.requests.keywords import taking
from compsieve.api.requests.vectors import NearestRequest
from compsieve.api.stores import Stores
from compsieve.store.cache.neighbours import MAX_TOP
from compsieve.store.errors import InputError

from .changed_models import changed_models

if TYPE_CHECKING:
    import pandas as pd


@taking(NearestRequest)
def nearest(stores: Stores, text: str, *, request: NearestRequest) -> "pd.DataFrame":
    """The other texts in the cache, by their cosine `similarity` to this one."""
    return nearest_rows(stores, text, request).to_pandas()


def nearest_rows(stores: Stores, text: str, request: NearestRequest) -> pa.Table:
    if not 1 <= request.top <= MAX_TOP:
        raise InputError(f"top must be between 1 and {MAX_TOP:,}, not {request.top:,}")
    model = stores.catalogue.resolve(request.model)
    warn(*changed_models(stores, [model]))
    found = stores.cache.nearest(model.fingerprint, model.embed([text])[0], request.top + 1, request.kind)
    is_other = pa.array([other != text for other in found["text"].to_pylist()], pa.bool_())
    return found.filter(is_other)[: request.top]
