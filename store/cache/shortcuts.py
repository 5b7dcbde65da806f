"""A small copy of a model's element and concept vectors, which can be read without importing LanceDB.

The file is a CRC-32 followed by an Arrow stream of rows.
"""

import zlib

import numpy as np
import pyarrow as pa

from compsieve.store.files.folder import REPAIR, DamageError, Folder
from compsieve.store.model.composition import Vectors
from compsieve.store.model.text_kind import TextKind

from .rows import each_vector, vector_rows

MOST_SHORTCUTS = 512  # the latest, so that a study of many concepts does not slow every screen

_CHECKSUM_BYTES = 4


def read_shortcuts(folder: Folder, file: str) -> dict[str, Vectors]:
    """The copied vectors by their texts, oldest first."""
    data = folder.read(file)
    if data is None:
        return {}
    checksum, stream = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
    if not stream or checksum != _checksum(stream):
        raise DamageError(f"{folder.uri}/{file} is damaged: {REPAIR}")
    rows = pa.ipc.open_stream(stream).read_all()
    return dict(zip(rows["text"].to_pylist(), each_vector(rows), strict=True))


def write_shortcuts(folder: Folder, file: str, kind: TextKind, vectors: dict[str, Vectors]) -> None:
    """Replace the copy with the latest of these vectors."""
    texts = list(vectors)[-MOST_SHORTCUTS:]
    rows = vector_rows([kind] * len(texts), texts, np.stack([vectors[text] for text in texts]))
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_table(rows)
    stream = sink.getvalue().to_pybytes()
    folder.write(file, _checksum(stream) + stream)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)
