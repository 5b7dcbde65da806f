"""Waiting for a file that another program holds.

Windows refuses to replace or delete a file while a reader, a virus scanner or the search indexer has it open, and
refuses to open one that is being replaced. Such a hold usually ends within milliseconds.
"""

import sys
import time
from collections.abc import Callable
from typing import TypeVar

from compsieve.store.errors import StoreError

T = TypeVar("T")

IS_WINDOWS = sys.platform == "win32"
HELD_CODES = (5, 32, 33, 145)
"""Win32's access denied, sharing violation, lock violation, and a folder whose deleted files are still held."""
HELD_ADVICE = "another program may have the file open"

_PAUSES_S = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.1, 0.2, 0.2, 0.3, 0.5, 0.5, 1.0)  # 3 s in all


class HeldFileError(StoreError):
    """Another library reported one of the `HELD_CODES`."""


def retry_while_held(action: Callable[[], T]) -> T:
    """Run an action. On Windows, run it again for up to three seconds while it fails because a file is held."""
    if not IS_WINDOWS:
        return action()
    pauses = iter(_PAUSES_S)
    while True:
        try:
            return action()
        except (OSError, HeldFileError) as error:
            if not _is_held(error):
                raise
            pause = next(pauses, None)
            if pause is None and isinstance(error, OSError):
                raise PermissionError(error.errno, f"{error.strerror} ({HELD_ADVICE})", error.filename) from error
            if pause is None:
                raise
        time.sleep(pause)


def _is_held(error: Exception) -> bool:
    # Python's `open` reports a sharing violation as a PermissionError without a Win32 code.
    return isinstance(error, PermissionError | HeldFileError) or getattr(error, "winerror", None) in HELD_CODES
