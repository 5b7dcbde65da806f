"""The views, each in the file of its name. They are built on each other and on the tables of the schema `stored`."""

import re
from collections.abc import Iterable

from compsieve.query.sql.scripts import sql_script

VIEWS: dict[str, tuple[str, ...]] = {
    "libraries": ("library",),
    "samples": ("library",),
    "compositions": ("library",),
    "measurements": ("library",),
    "readings": ("library",),
    "attributes": ("library",),
    "prompts": ("library",),
    "similarities": ("library",),
    "literature_scores": ("library",),
    "screens": ("library", "screen"),
    "selections": ("library", "screen"),
    "system_selections": ("library", "screen"),
    "trade_offs": ("library", "screen"),
    "evaluations": ("library", "screen"),
    "predictions": ("library",),
    "system_suggestions": ("library",),
    "studies": ("library",),
    "study_summaries": (),
    "model_errors": ("library",),
    "replays": ("library",),
    "composition_vectors": ("library",),
    "vectors": (),
    "papers": (),
    "mentions": (),
}
"""The public views, each with its columns that tell which library a row comes from.

A view may list them only if one library's rows are the same whether or not the other libraries are there.
"""

CACHE_VIEWS = frozenset({"vectors", "papers", "mentions"})
"""The views that no library changes."""

POOLED_VECTOR = "pooled_vector"
"""The function that comes with the view `composition_vectors`."""

_SHARED_STEPS = (
    "stored.study_trials",
    "stored.numbers",
    "stored.named_screens",
)
_RELATION = re.compile(r"\b(?:FROM|JOIN)\s+([\w.]+)")
_COMMENT = re.compile(r"--.*")


def definition(view: str) -> str:
    return sql_script(f"views/{view}")


def is_view(name: str) -> bool:
    return name in VIEWS or name in _SHARED_STEPS


def with_dependencies(views: Iterable[str]) -> list[str]:
    """These views with all the views and stored tables that they are built on, each after those that it needs."""
    ordered = []
    for view in views:
        if is_view(view):
            relations = _RELATION.findall(_COMMENT.sub("", definition(view)))
            ordered += with_dependencies(name for name in relations if name in VIEWS or name.startswith("stored."))
        ordered.append(view)
    return list(dict.fromkeys(ordered))
