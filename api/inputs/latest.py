"""Which recorded screen a user means by an id, by a library's name, or by saying nothing."""

from typing import TYPE_CHECKING

from compsieve.store.errors import NotFoundError
from compsieve.store.workspace.history import by_recency

if TYPE_CHECKING:
    from compsieve.api.workspace import Workspace


def latest_screen(workspace: "Workspace", name: str | None = None) -> str:
    """The id of that screen, or of the latest: of that library, of that system's grids at any step, or of all."""
    manifest = workspace.files.manifest()
    screens, libraries = by_recency(workspace.files, manifest["screens"]), manifest["libraries"]
    if name is not None and name in screens:
        return name
    named = [key for key, entry in libraries.items() if name in (None, entry["name"])]
    grids = list(workspace.project.grids(name.split("-"))) if name else []
    if name is not None and not named and not grids:
        raise NotFoundError(f'there is no screen or library "{name}" in this workspace{workspace.project.hint(name)}')
    found = [key for key, entry in screens.items() if entry["library"] in (named or grids)]
    if not found:
        subject = "this workspace" if name is None else f'"{name}"'
        raise NotFoundError(f"{subject} has no screen yet: run `compsieve screen` first")
    return found[-1]
