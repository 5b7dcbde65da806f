"""Adding, listing and removing a workspace's libraries and screens."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

from compsieve.api.inputs.sources import Opened, Source, SourceKeywords, open_source
from compsieve.api.notes import tell
from compsieve.query.selection import stored_rows
from compsieve.store.errors import ChangedError
from compsieve.store.model.library import Library

if TYPE_CHECKING:
    import pandas as pd

    from compsieve.api.workspace import Workspace

_RETRIES = 100  # each is lost to another writer's success


@dataclass(frozen=True)
class Added:
    library: str
    samples: int
    elements: tuple[str, ...]
    metrics: tuple[str, ...]
    summary: str
    """What was read."""
    notes: tuple[str, ...]


def add(workspace: "Workspace", source: Source, **options: Unpack[SourceKeywords]) -> Added:
    """Store a library, or join `measurements=` to a stored one.

    Adding the same data again changes nothing. Different data under a name in use renames the old library to
    `name@hash`, and its screens follow it. Joining measurements to a stored library renames nothing.
    """
    return add_all(workspace, [source], **options)[0]


def add_all(workspace: "Workspace", sources: Sequence[Source], **options: Unpack[SourceKeywords]) -> list[Added]:
    """Nothing is stored before every source has been read without an error."""

    def attempt() -> list[Added]:
        opened = [open_source(workspace.project, source, **options) for source in sources]
        return [keep(workspace, one) for one in opened]

    for _ in range(_RETRIES):
        with suppress(ChangedError):  # then these measurements are joined to what the other writer stored
            return attempt()
    return attempt()


def keep(workspace: "Workspace", opened: Opened) -> Added:
    stored = opened.stored
    notes = opened.warnings + tuple(workspace.project.record(stored, samples=stored_rows(stored)))
    tell(opened.summary, notes)
    metrics = stored.data.metrics if isinstance(stored.data, Library) else ()
    return Added(stored.name, stored.size, stored.data.elements, metrics, opened.summary, notes)


def libraries(workspace: "Workspace") -> "pd.DataFrame":
    """The stored libraries."""
    import pandas as pd

    return pd.DataFrame(library_rows(workspace), columns=["library", "samples", "elements", "metrics"])


def library_rows(workspace: "Workspace") -> list[dict[str, Any]]:
    return [
        {
            "library": entry["name"],
            "samples": entry["samples"],
            "elements": entry["elements"],
            "metrics": [column["name"] for column in entry["columns"] if column["role"] == "metric"],
        }
        for entry in workspace.files.manifest()["libraries"].values()
    ]


def remove_library(workspace: "Workspace", name: str) -> int:
    """Remove a library with its scores and screens. Returns the bytes freed."""
    workspace.project.remove("libraries", workspace.project.require(name))
    return workspace.files.sweep()


def remove_screen(workspace: "Workspace", screen: str) -> int:
    """Remove a screen with its evaluations. Returns the bytes freed."""
    workspace.project.screen(screen)
    workspace.project.remove("screens", screen)
    return workspace.files.sweep()
