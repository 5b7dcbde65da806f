"""The models that a request may name: those that the operator has already used or added, and never a path."""

from pathlib import Path

from ...indexer.embedding import Model
from ...indexer.models import DEFAULT_MODEL
from ...store.errors import NotFoundError
from ..workspace import Workspace


def model_names(workspace: Workspace) -> list[str]:
    names = {DEFAULT_MODEL, *(record.name for record in workspace.cache.models())}
    return sorted(name for name in names if not Path(name).is_absolute())


def registered(workspace: Workspace, name: str, mode: str = "elements") -> Model:
    if name != DEFAULT_MODEL and (Path(name).is_absolute() or workspace.cache.model(name) is None):
        raise NotFoundError(
            f'the model "{name}" is not registered here; there are {", ".join(model_names(workspace))}, and the '
            "operator adds others with `compsieve models add`"
        )
    return workspace.catalogue.resolve(name, mode)
