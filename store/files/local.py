"""Local files: the paths that users type, and writing whole or not at all."""

import errno
import hashlib
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from compsieve.store.errors import InputError

from .windows import retry_while_held

DRAFT = re.compile(r"[0-9a-f]{32}\.tmp")
"""The name of a file that is being written, or whose writer was killed."""


def draft_name() -> str:
    return f"{uuid.uuid4().hex}.tmp"


def expanded(path: str | os.PathLike[str]) -> Path:
    """The path with `~` replaced by the home folder."""
    try:
        return Path(path).expanduser()
    except RuntimeError as error:
        raise InputError(f"{path} begins with the home folder of an unknown user") from error


def is_local(text: str, test: Callable[[Path], bool] = Path.exists) -> bool:
    """Whether a user's text names something on this disk, as opposed to a library, a model or a URL."""
    try:
        return bool(text) and test(Path(text).expanduser())
    except (OSError, RuntimeError):  # too long for a path, or an unknown ~user
        return False


def replace_file(target: Path, data: bytes | memoryview) -> None:
    with replacing(target) as file:
        file.write(data)


@contextmanager
def replacing(target: Path) -> Iterator[BinaryIO]:
    """Open a user's file to write it whole or not at all. Links, permissions, pipes and devices stay."""
    if target.exists() and not target.is_file():
        with target.open("wb") as file:
            yield file
        return
    with drafting(target.resolve()) as file:
        with suppress(OSError):  # a new file, or a file system without permissions
            shutil.copymode(target, file.name)
        yield file


@contextmanager
def drafting(target: Path) -> Iterator[BinaryIO]:
    """Open a draft, which takes the target's place only if the block ends well."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(draft_name())
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        retry_while_held(partial(draft.replace, target))
    finally:
        retry_while_held(partial(draft.unlink, missing_ok=True))
    sync(target.parent)  # the new name is durable only once its folder is


def sync(path: Path) -> None:
    """Flush a file or a folder to the disk. Does nothing on Windows, which cannot open a folder."""
    if os.name != "posix":
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # which is how a file system says that it cannot sync folders
            raise
    finally:
        os.close(descriptor)


def lacks_hard_links(folder: Path) -> bool:
    """Whether a file can be made in the folder, but not a hard link to it. Systems differ in the error for this."""
    with suppress(OSError), tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
        file = Path(scratch, "file")
        file.touch()
        try:
            Path(scratch, "link").hardlink_to(file)
        except OSError as error:
            return error.errno not in (errno.ENOSPC, errno.EDQUOT)
    return False


def checksum_of(path: Path) -> str:
    """A file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
