"""Putting LanceDB's errors into words.

Only an error's text tells a full disk or a lost connection from damage. The difference matters, because a repair
discards what is damaged.
"""

import ctypes
import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from compsieve.store.errors import CompsieveError, StoreError
from compsieve.store.files import windows
from compsieve.store.files.folder import REPAIR, DamageError, Folder
from compsieve.store.files.local import lacks_hard_links

# Rust gives the system's own number: errno on POSIX, and on Windows the Win32 code, which means something else.
_SYSTEM_CODE = re.compile(r"(?:os error|Os \{ code:) (\d+)")
# What reading a missing or truncated file causes.
_POSIX_DAMAGE = (errno.ENOENT, errno.EINVAL)
_WIN32_DAMAGE = (2, 3, 38, 87, 131)  # no such file, no such folder, end of file, invalid parameter, negative seek

# Failures that say nothing about the files. Status 416 does: it answers a read past the end of a truncated one.
_OUT_OF_REACH = re.compile(
    r"Generic S3 error(?!.*status code: 416)|AWS credentials|[Cc]ommit conflict|Incompatible transaction"
    r"|Too many concurrent|Resources exhausted"
)
_TOO_NEW = re.compile(r"Unknown Lance storage version|[Pp]lease upgrade")
_SOURCE_LINE_OR_REPLY = re.compile(r",? (?:location: )?(?:/|[A-Za-z]:\\)\S+\.rs:\d|: <")


@contextmanager
def explained(folder: Folder, fingerprint: str, action: str) -> Iterator[None]:
    """Turn what LanceDB raises in the block into a StoreError. `action` is `read` or `write to`."""
    try:
        yield
    except (CompsieveError, MemoryError, ImportError):
        raise
    except Exception as error:  # damaged files raise nearly anything
        raise _explanation(error, folder, fingerprint, action) from error


def briefly(error: BaseException) -> str:
    """An error's text without the place in LanceDB's source, or the body of an S3 reply, which can repeat a token."""
    return _SOURCE_LINE_OR_REPLY.split(str(error))[0][:400]


def _explanation(error: Exception, folder: Folder, fingerprint: str, action: str) -> StoreError:
    text = str(error)
    failed = f"cannot {action} the cache at {folder.uri}"
    vectors = f"the vectors of {fingerprint} in the cache at {folder.uri}"
    if code := _SYSTEM_CODE.search(text):
        if action != "read" and folder.path and lacks_hard_links(folder.path):
            return StoreError(
                f"{failed}: its disk has no hard links (exFAT, FAT32 and some network shares lack them), and LanceDB "
                "needs them. Set COMPSIEVE_CACHE to a folder on another disk"
            )
        if failure := _system_failure(int(code[1]), failed):
            return failure
    if _OUT_OF_REACH.search(text):
        return StoreError(f"{failed}: {briefly(error)}")
    if _TOO_NEW.search(text):
        return StoreError(
            f"{vectors} need a newer LanceDB ({briefly(error)}): upgrade lancedb, or give them up with "
            f"`compsieve remove model {fingerprint}`"
        )
    return DamageError(f"{vectors} are damaged ({briefly(error)}): {REPAIR}")


def _system_failure(code: int, failed: str) -> StoreError | None:
    """The error for a system's code, or None if the code is one that damage causes."""
    if not windows.IS_WINDOWS:
        return None if code in _POSIX_DAMAGE else StoreError(f"{failed}: {os.strerror(code)}")
    if code in _WIN32_DAMAGE:
        return None
    cause = ctypes.FormatError(code).rstrip(".")  # type: ignore[attr-defined, unused-ignore]
    if code in windows.HELD_CODES:
        return windows.HeldFileError(f"{failed}: {cause} ({windows.HELD_ADVICE})")
    return StoreError(f"{failed}: {cause}")
