"""The cached texts whose vectors are nearest to a text's."""

from typing import TYPE_CHECKING

import pyarrow as pa

from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.store.cache.neighbours import MAX_TOP
from compsieve.store.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from compsieve.api.workspace import Workspace


def nearest(
    workspace: "Workspace", text: str, *, model: str = DEFAULT_MODEL, top: int = 10, kind: str | None = None
) -> "pd.DataFrame":
    """The `top` other texts in the cache by cosine `similarity`, of any `kind` or of one, such as "prompt"."""
    return nearest_rows(workspace, text, model, top, kind).to_pandas()


def nearest_rows(workspace: "Workspace", text: str, model: str, top: int, kind: str | None) -> pa.Table:
    if not 1 <= top <= MAX_TOP:
        raise InputError(f"top must be between 1 and {MAX_TOP:,}, not {top:,}")
    resolved = workspace.catalogue.resolve(model)
    found = workspace.cache.nearest(resolved.fingerprint, resolved.embed([text])[0], top + 1, kind)
    return found.filter(pa.array([other != text for other in found["text"].to_pylist()], pa.bool_()))[:top]
