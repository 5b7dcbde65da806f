"""Listing a workspace's libraries, and removing libraries and screens."""

from typing import TYPE_CHECKING, Any

from compsieve.api.stores import Stores
from compsieve.store.workspace.libraries import library_records
from compsieve.store.workspace.screens import Screens

if TYPE_CHECKING:
    import pandas as pd


def libraries(stores: Stores) -> "pd.DataFrame":
    """The stored libraries."""
    import pandas as pd

    return pd.DataFrame(library_rows(stores), columns=["library", "samples", "elements", "metrics"])


def library_rows(stores: Stores) -> list[dict[str, Any]]:
    return [
        {"library": one.name, "samples": one.samples, "elements": list(one.elements), "metrics": list(one.metrics)}
        for one in library_records(stores.files).values()
    ]


def remove_library(stores: Stores, name: str) -> int:
    """Remove a library with its scores and screens. Returns the bytes freed."""
    stores.project.remove("libraries", stores.project.require(name))
    return stores.files.sweep()


def remove_screen(stores: Stores, screen: str) -> int:
    """Remove a screen with its evaluations. Returns the bytes freed."""
    stores.project.remove("screens", Screens(stores.files).get(screen).id)
    return stores.files.sweep()
