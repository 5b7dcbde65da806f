"""The doors: Python, the command line, HTTP, figures and the report.

>>> from compsieve.api import Workspace
>>> Workspace().screen("Ag-Pd-Pt", budget=20).to_frame()
"""

import importlib
from typing import TYPE_CHECKING, Any

from compsieve.store.errors import CompsieveError, InputError

if TYPE_CHECKING:
    from .results.screen import Screen
    from .workspace import Workspace

__all__ = ["CompsieveError", "InputError", "Screen", "Workspace"]

# Imported on first use, so that `compsieve --help` needs neither NumPy nor Arrow.
_HOMES = {"Screen": ".results.screen", "Workspace": ".workspace"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name], __name__), name)
