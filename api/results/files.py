"""The one rule for the files that users ask for: writing a result never destroys what someone may have typed.

Nothing tells a batch that was filled in from one that was not, so any earlier file is kept under another name. Only
our own pictures, reports and databases, which nobody types into, are simply replaced.
"""

import filecmp
import hashlib
import itertools
import mmap
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from compsieve.api.notes import warn
from compsieve.store.errors import InputError
from compsieve.store.files.local import checksum_of, replace_file, replacing, sync

_REPORT_MARK = b"compsieve report</title>"
_MARKS_BY_SUFFIX = {
    ".png": b"Matplotlib",
    ".pdf": b"Matplotlib",
    ".html": _REPORT_MARK,
    ".htm": _REPORT_MARK,
    ".duckdb": b"DUCK",
}
"""What the files that may be replaced have in them. An SVG is not among them, because people edit its labels."""


def write_output(target: Path, data: bytes) -> None:
    """Write a user's file whole or not at all, and keep an earlier one."""
    with keeping_earlier(target, data):
        replace_file(target, data)


@contextmanager
def writing_output(target: Path) -> Iterator[BinaryIO]:
    """As `write_output`, for a file that need not fit into memory."""
    with ExitStack() as until_replaced, replacing(target) as file:
        yield file
        file.flush()
        until_replaced.enter_context(keeping_earlier(target, Path(file.name)))


@contextmanager
def keeping_earlier(target: Path, new: bytes | Path) -> Iterator[None]:
    """Copy the target to NAME.old1.EXT, or the next free number, before the block replaces it with `new`."""
    check_writable(target)
    kept = _keep_copy(target) if _would_lose_text(target, new) else None
    try:
        yield
    except PermissionError as error:
        if kept:
            kept.unlink()  # the target itself is still there
        raise _not_permitted(target) from error
    if kept:
        warn(f"the earlier {target.name} is now {kept.name}.")


def check_writable(target: Path) -> None:
    """Refuse a file that another program has locked, as Excel does on Windows."""
    if target.is_file():
        try:
            target.open("r+b").close()
        except PermissionError as error:
            raise _not_permitted(target) from error


def _not_permitted(target: Path) -> InputError:
    if not target.exists():
        return InputError(f"cannot write {target}: you may not write to its folder")
    return InputError(
        f"cannot write {target}: it is open in Excel or another program, or is read-only. "
        "Close it, or choose another name"
    )


def _would_lose_text(target: Path, new: bytes | Path) -> bool:
    if not target.is_file() or target.stat().st_size == 0 or _is_replaceable(target):
        return False
    if isinstance(new, Path):
        return not filecmp.cmp(target, new, shallow=False)
    return target.stat().st_size != len(new) or checksum_of(target) != hashlib.sha256(new).hexdigest()


def _is_replaceable(target: Path) -> bool:
    mark = _MARKS_BY_SUFFIX.get(target.suffix.lower())
    if mark is None:
        return False
    with target.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as contents:
        return contents.find(mark) >= 0


def _keep_copy(target: Path) -> Path:
    """Make a copy rather than rename, so that links to the target and its permissions stay."""
    names = (target.with_stem(f"{target.stem}.old{number}") for number in itertools.count(1))
    kept = next(name for name in names if not name.exists())
    shutil.copy2(target, kept)
    sync(kept)
    return kept
