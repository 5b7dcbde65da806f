"""The errors that users see. Each carries a message that names the cause and, where there is one, the way out."""

import importlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType


class CompsieveError(Exception):
    """Base of every error that is shown as a message rather than a traceback."""


class InputError(CompsieveError, ValueError):
    """A file, name or option is wrong or ambiguous."""


class AmbiguityError(InputError):
    """The input has several readings, and an option settles which."""

    def __init__(self, message: str, option: str = "", choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option = option
        """The Python keyword."""
        self.choices = tuple(choices)
        """The values that would make sense, as far as they are known."""


class NotFoundError(InputError):
    """A named file, library, screen or model does not exist."""


class LimitError(InputError):
    """The input is past a stated limit."""


class ModelError(CompsieveError):
    """A model could not be loaded, or gave no usable vector."""


class ServiceError(CompsieveError):
    """An outside service refused or did not answer."""


class StoreError(CompsieveError):
    """The workspace or the cache cannot be read or written."""


class ChangedError(StoreError):
    """Another process changed a library between its reading and its writing here."""


@contextmanager
def explaining(warnings: list[str]) -> Iterator[None]:
    """Add to an InputError what was noticed on the way, such as other sheets, since that is often its cause."""
    try:
        yield
    except InputError as error:
        error.args = ("\n".join([str(error), *warnings]),)
        raise


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the command that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f'this needs {module}, which is not installed: run pip install ".[{extra}]" in the compsieve folder'
        ) from error
