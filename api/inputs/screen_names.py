"""Which recorded screen a user means by an id, by a library's name, or by saying nothing."""

from compsieve.store.errors import NotFoundError
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.screens import Screens


def latest_screen(project: Project, name: str | None = None) -> str:
    """The id of that screen, or of the latest: of that library, of that system's grids at any step, or of all."""
    screens = Screens(project.files)
    if name is not None and name in screens:
        return name
    found = screens.all(None if name is None else _libraries_called(project, name))
    if not found:
        subject = "this workspace" if name is None else f'"{name}"'
        raise NotFoundError(f"{subject} has no screen yet: run `compsieve screen` first")
    return found[-1].id


def _libraries_called(project: Project, name: str) -> list[str]:
    key = project.key_of(name)
    keys = [key] if key else list(project.grids(name.split("-")))
    if not keys:
        raise NotFoundError(f'there is no screen or library "{name}" in this workspace{project.hint(name)}')
    return keys
