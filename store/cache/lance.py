"""Calling LanceDB: connecting, handing it rows, and putting its errors into words."""

import errno
import itertools
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from compsieve.store.errors import CompsieveError, StoreError
from compsieve.store.files import s3
from compsieve.store.files.folder import REPAIR, DamageError, Folder

# Part of the cache's format, whatever a later LanceDB makes its default.
_LAYOUT = {
    "new_table_data_storage_version": "2.2",
    "new_table_enable_v2_manifest_paths": "true",  # by name, the newest version sorts first
    "new_table_enable_stable_row_ids": "false",  # a row's id tells its file
}
# Failures that say nothing about the files. Status 416 does: it answers a read past the end of a truncated one.
_OUT_OF_REACH = re.compile(
    r"Generic S3 error(?!.*status code: 416)|AWS credentials|[Cc]ommit conflict|Incompatible transaction"
    r"|Too many concurrent|Resources exhausted"
)
_TOO_NEW = re.compile(r"Unknown Lance storage version|[Pp]lease upgrade")


def connect(uri: str) -> Any:
    os.environ.setdefault("LANCEDB_LOG", "off")  # its errors reach the user as ours, and its warnings come in hundreds
    import lancedb

    return lancedb.connect(uri, storage_options=_LAYOUT | (s3.lance_options() if uri.startswith("s3://") else {}))


@contextmanager
def streamed(blocks: Iterator[pa.Table]) -> Iterator[tuple[pa.RecordBatchReader | None, list[int]]]:
    """The blocks as a stream for LanceDB, or None if there are none, and the lengths of those that it has taken."""
    first, counts, failures = next(blocks, None), [], []

    def batches(first: pa.Table) -> Iterator[pa.RecordBatch]:
        try:
            for block in itertools.chain([first], blocks):
                counts.append(len(block))
                yield from block.to_batches()
        except CompsieveError as error:  # which LanceDB would pass on as mere text
            failures.append(error)
            raise

    try:
        yield None if first is None else pa.RecordBatchReader.from_batches(first.schema, batches(first)), counts
    finally:
        if failures:
            raise failures[0]


@contextmanager
def explained(folder: Folder, fingerprint: str, action: str) -> Iterator[None]:
    """Only the text of LanceDB's errors tells a full disk or a lost connection from damage, which a repair discards."""
    try:
        yield
    except (CompsieveError, MemoryError, ImportError):
        raise
    except Exception as error:  # damaged files raise nearly anything
        text, cause = str(error), briefly(error)
        vectors, failed = f"the vectors of {fingerprint} in the cache at {folder.uri}", f"cannot {action} the cache"
        code = re.search(r"(?:os error|Os \{ code:) (\d+)", text)
        if code and int(code[1]) not in (errno.ENOENT, errno.EINVAL):
            raise StoreError(f"{failed} at {folder.uri}: {os.strerror(int(code[1]))}") from error
        if _OUT_OF_REACH.search(text):
            raise StoreError(f"{failed} at {folder.uri}: {cause}") from error
        if _TOO_NEW.search(text):
            raise StoreError(
                f"{vectors} need a newer LanceDB ({cause}): upgrade lancedb, or give them up with "
                f"`compsieve remove model {fingerprint}`"
            ) from error
        raise DamageError(f"{vectors} are damaged ({cause}): {REPAIR}") from error


def briefly(error: BaseException) -> str:
    """Without the place in LanceDB's source, or the body of an S3 reply, which can repeat a session token."""
    return re.split(r",? (?:location: )?/\S+\.rs:\d|: <", str(error))[0][:400]
