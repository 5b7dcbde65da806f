"""Which recorded screen a user means by an id, by a library's name, or by saying nothing."""

from typing import TYPE_CHECKING

from ..store.errors import NotFoundError

if TYPE_CHECKING:
    from .workspace import Workspace


def latest_screen(workspace: "Workspace", name: str | None = None) -> str:
    """The id of that screen, of that library's latest screen, or of the latest of all."""
    screens, project = workspace.files.manifest()["screens"], workspace.project
    if name is not None and name in screens:
        return name
    library = None if name is None else project.key_of(name)
    if name is not None and library is None:
        grids = [entry["name"] for entry in workspace.files.manifest()["libraries"].values() if entry["divisions"]]
        if alike := [grid for grid in grids if grid.rpartition("_step")[0] == name]:
            return latest_screen(workspace, alike[-1])
        raise NotFoundError(f'there is no screen or library "{name}" in this workspace{project.hint(name)}')
    found = [key for key, entry in screens.items() if library in (None, entry["library"])]
    if not found:
        subject = "this workspace" if name is None else f'"{name}"'
        raise NotFoundError(f"{subject} has no screen yet: run `compsieve screen` first")
    return found[-1]
