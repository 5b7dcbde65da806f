"""A cached vector as a row: key, text, kind, vector and checksum."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Ints, Mask, Vectors
from compsieve.store.model.text_kind import TextKind


def row_schema(dimension: int) -> pa.Schema:
    # Without the primary key, concurrent merge_inserts each store their own copy of a row.
    key = pa.field("key", pa.int64(), nullable=False, metadata={"lance-schema:unenforced-primary-key": "true"})
    vector = pa.list_(pa.float32(), dimension)
    return pa.schema([key, ("text", pa.string()), ("kind", pa.string()), ("vector", vector), ("crc32", pa.uint32())])


def vector_rows(kinds: Sequence[str], texts: Sequence[str], vectors: Vectors) -> pa.Table:
    vectors = np.ascontiguousarray(vectors, np.float32)
    dimension = vectors.shape[1]
    vector_column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), dimension)
    columns = [text_keys(texts), texts, kinds, vector_column, checksums(texts, vectors)]
    return pa.table(columns, row_schema(dimension))


def text_keys(texts: Iterable[str]) -> Ints:
    """The first 64 bits of each text's SHA-256. Should two ever collide, the later text fails the checksum."""
    try:
        return np.frombuffer(b"".join([hashlib.sha256(text.encode()).digest()[:8] for text in texts]), "<i8")
    except UnicodeEncodeError as error:
        raise InputError(f"the text {error.object[:100]!a} is not valid Unicode") from error


def checksums(texts: Iterable[str], vectors: Iterable[Vectors]) -> Ints:
    """The CRC-32 of each text and its vector. Lance files have none, so a flipped bit would otherwise be served."""
    pairs = zip(texts, vectors, strict=True)
    return np.array([zlib.crc32(vector.data, zlib.crc32(text.encode())) for text, vector in pairs], np.uint32)


def sound(rows: pa.Table) -> Mask:
    """Which rows are still as they were written."""
    texts = _decoded(rows["text"])
    right_key = rows["key"].to_numpy() == text_keys(texts)
    right_checksum = rows["crc32"].to_numpy() == checksums(texts, each_vector(rows))
    known_kind = np.isin(_decoded(rows["kind"]), list(TextKind))
    return right_key & right_checksum & known_kind


def each_vector(rows: pa.Table) -> Iterator[Vectors]:
    """Views of the vectors, which spare a copy of them all."""
    for chunk in rows["vector"].chunks:
        yield from as_matrix(chunk)


def as_matrix(vectors: pa.FixedSizeListArray) -> Vectors:
    return vectors.flatten().to_numpy(zero_copy_only=False).reshape(len(vectors), vectors.type.list_size)


def _decoded(column: pa.ChunkedArray) -> list[str]:
    """A column's strings, even where damage has made them invalid UTF-8."""
    return [(data or b"").decode(errors="replace") for data in column.cast(pa.binary()).to_pylist()]
