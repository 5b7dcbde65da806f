"""Calling LanceDB: connecting, and handing it rows."""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from compsieve.store.errors import CompsieveError
from compsieve.store.files import s3

from .layout import STORAGE_OPTIONS


def connect(uri: str) -> Any:
    os.environ.setdefault("LANCEDB_LOG", "off")  # its errors reach the user as ours, and its warnings come in hundreds
    import lancedb

    server_options = s3.lance_options() if uri.startswith("s3://") else {}
    return lancedb.connect(uri, storage_options=STORAGE_OPTIONS | server_options)


@dataclass
class RowStream:
    reader: pa.RecordBatchReader | None = None
    """What to hand to LanceDB. None if there are no rows."""
    rows_taken: int = 0
    failure: CompsieveError | None = None


@contextmanager
def streamed(blocks: Iterator[pa.Table]) -> Iterator[RowStream]:
    """Stream blocks of rows. An error that they raise comes out as itself; LanceDB would pass on only its text."""
    stream = RowStream()

    def batches(first: pa.Table) -> Iterator[pa.RecordBatch]:
        try:
            for block in itertools.chain([first], blocks):
                stream.rows_taken += len(block)
                yield from block.to_batches()
        except CompsieveError as error:
            stream.failure = error
            raise

    first = next(blocks, None)
    if first is not None:
        stream.reader = pa.RecordBatchReader.from_batches(first.schema, batches(first))
    try:
        yield stream
    finally:
        if stream.failure:
            raise stream.failure
