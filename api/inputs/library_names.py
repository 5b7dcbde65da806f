"""What a name stands for: a stored library, or a system's grid."""

from typing import Literal

from compsieve.store.errors import InputError, NotFoundError
from compsieve.store.model.grid import Grid, is_system
from compsieve.store.wording import option
from compsieve.store.workspace.libraries import library_records
from compsieve.store.workspace.project import Project
from compsieve.store.workspace.stored import Stored, identify

DEFAULT_STEP = 5.0

Purpose = Literal["screen", "suggest", "join"]


def by_name(project: Project, name: str, step: float | None = None, purpose: Purpose = "screen") -> Stored:
    """A stored library or else a system's grid, never a file. A step asks for the grid."""
    if is_system(name) and (step is not None or not project.key_of(name)):
        grid = Grid.parse(name, DEFAULT_STEP if step is None else step)
        if purpose != "screen" and (continued := _grid_in_use(project, grid, step is not None, purpose)):
            return project.open(continued)
        return project.continued(identify(grid.name, grid))
    if not project.key_of(name):
        raise NotFoundError(f'there is no library "{name}", nor is it a system such as Ag-Pd-Pt{project.hint(name)}')
    refuse_step(step)
    return project.open(name)


def refuse_step(step: float | None) -> None:
    if step is not None:
        raise InputError("a step is for a system such as Ag-Pd-Pt, not for a file or a stored library")


def _grid_in_use(project: Project, grid: Grid, step_given: bool, purpose: Purpose) -> str | None:
    """The stored grid that a campaign goes on with. Another step or order of elements would number the rows anew."""
    libraries = library_records(project.files)
    grids = project.grids(grid.elements) | project.crossed_grids(grid.elements)
    grids = {key: one for key, one in grids.items() if not step_given or one.step == grid.step}
    if purpose == "suggest":
        grids = {key: one for key, one in grids.items() if libraries[key].metrics} or grids  # the measured
    in_order = [key for key, one in grids.items() if one.elements == grid.elements]
    names = [libraries[key].name for key in in_order or grids]
    if len(names) > 1:
        raise InputError(f"{grid.system} could mean {' or '.join(names)}: give one of these names")
    if not names and not step_given and purpose == "join":
        raise InputError(
            f"this workspace has no grid of {grid.system}, and row numbers depend on the step: give the "
            f"{option('step')} that the batch was chosen with"
        )
    return names[0] if names else None
