"""The models that a request may name: those that the operator has already used or added, and never a path."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from compsieve.api.workspace import Workspace
from compsieve.indexer.embedder import Model
from compsieve.indexer.registry import BUILT_IN, BUNDLED
from compsieve.store.cache.model_record import Backend
from compsieve.store.errors import InputError, ModelError, NotFoundError


def model_names(workspace: Workspace) -> list[str]:
    names = {*BUNDLED, *(record.name for record in workspace.cache.models())}
    return sorted(name for name in names if not Path(name).is_absolute())


def text_model_names(workspace: Workspace) -> list[str]:
    """Those that embed texts too, and not compositions alone."""
    backends: dict[str, str] = {name: BUILT_IN[name][0] for name in BUNDLED}
    backends |= {record.name: record.backend for record in workspace.cache.models()}
    return [name for name in model_names(workspace) if backends.get(name) != Backend.ELEMENT_TABLE]


def check_registered(workspace: Workspace, name: str) -> None:
    if name in BUNDLED:
        return
    if workspace.cache.model(name) is None or Path(name).is_absolute():
        raise NotFoundError(
            f'the model "{name}" is not registered here; there are {", ".join(model_names(workspace))}, and the '
            "operator adds others with `compsieve models add`"
        )


@contextmanager
def registered(workspace: Workspace, name: str, mode: str = "elements") -> Iterator[Model]:
    """Use the model within the block. A complaint about its files or its key is no fault of the request."""
    check_registered(workspace, name)
    record = workspace.cache.model(name)
    private = (record.source, record.settings.get("key_env")) if record else ()
    try:
        yield workspace.catalogue.resolve(name, mode)
    except InputError as error:
        if any(text and text in str(error) for text in private):
            raise ModelError(str(error)) from error
        raise


@contextmanager
def all_registered(workspace: Workspace, names: Sequence[str], mode: str = "elements") -> Iterator[None]:
    """As `registered`, for several models."""
    with ExitStack() as stack:
        for name in names:
            stack.enter_context(registered(workspace, name, mode))
        yield
