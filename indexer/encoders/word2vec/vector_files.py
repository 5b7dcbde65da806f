"""Word vectors on disk: compsieve's .npz, word2vec text and binary, and gensim's own files.

A file's first bytes decide its format, never its name, and nothing in a file is ever run.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from compsieve.store.errors import CompsieveError, InputError, LimitError
from compsieve.store.model.composition import Ints, Vectors

from . import gensim_files

FORMAT_VERSION = 1
MAX_WORDS = 10_000_000  # the largest published sets have about 3 million
MAX_DIMENSIONS = 4096

_HEADER = re.compile(rb"(\d{1,18}) (\d{1,18})[ \r]*\n")
_PICKLE = re.compile(rb"\x80[\x02-\x05]")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")  # about one in ten of a float's bytes, and none of text


class Contents(NamedTuple):
    words: list[str]
    vectors: Vectors
    counts: Ints | None
    card: dict[str, Any]


def holds_word_vectors(path: Path) -> bool:
    """Whether the file begins like any of the formats."""
    return _reader(path) is not None


def is_pickle(path: Path) -> bool:
    """Whether the file begins like one of gensim's own."""
    return _reader(path) is _read_gensim


def read(path: Path) -> Contents:
    """Read a file of any of the formats, or raise an InputError that names it."""
    reader = _reader(path)
    if reader is None:
        raise InputError(
            f"{path} holds no word vectors: give a model saved by compsieve or gensim, or word2vec text or binary. "
            "An element table's name ends in .csv, .json or .xlsx"
        )
    try:
        contents = reader(path)
    except CompsieveError:
        raise
    except Exception as error:  # a damaged pickle or archive can raise nearly anything
        raise InputError(f"cannot read word vectors from {path} ({error}): copy or save the model again") from error
    if contents.vectors.ndim != 2 or not 0 < len(contents.words) == len(contents.vectors):
        raise InputError(f"{path} does not hold one vector for each of its words: save the model again")
    return contents


def write(path: Path, contents: Contents) -> None:
    """Write our .npz. Equal contents give equal bytes, and half precision is used where it loses nothing."""
    with np.errstate(over="ignore"):
        half = contents.vectors.astype(np.float16)
    header = {
        "format": FORMAT_VERSION,
        "card": contents.card,
        "words": contents.words,
        "counts": None if contents.counts is None else contents.counts.tolist(),
    }
    with path.open("wb") as file:
        np.savez(
            file,
            header=np.frombuffer(json.dumps(header, sort_keys=True, separators=(",", ":")).encode(), np.uint8),
            vectors=half if np.array_equal(half, contents.vectors) else contents.vectors,
        )


def _reader(path: Path) -> Callable[[Path], Contents] | None:
    """The function that reads this file, going by its first bytes."""
    try:
        if not path.is_file():
            return None
        with _open(path) as file:
            start = file.read(64)
    except Exception:  # each decompressor has errors of its own
        return None
    if start.startswith(b"PK\x03\x04") and start[30:].startswith(b"header.npy"):
        return _read_npz
    if _PICKLE.match(start):
        return _read_gensim
    return _read_word2vec if _HEADER.match(start) else None


def _open(path: Path) -> Any:
    """Open as gensim will: it decompresses by the file's suffix."""
    if path.suffix == ".npz":  # spares the bundled model an import that takes longer than loading it
        return path.open("rb")
    import smart_open

    return smart_open.open(str(path.absolute()), "rb")


def _read_npz(path: Path) -> Contents:
    with np.load(path, allow_pickle=False) as arrays:
        header = json.loads(arrays["header"].tobytes())
        if header["format"] != FORMAT_VERSION:
            raise InputError(f"{path} has format {header['format']}, not {FORMAT_VERSION}: upgrade compsieve")
        counts = None if header["counts"] is None else np.array(header["counts"], dtype=np.int64)
        return Contents(header["words"], arrays["vectors"].astype(np.float32), counts, header["card"])


def _read_word2vec(path: Path) -> Contents:
    with _open(path) as file:
        words, dimensions = map(int, file.readline().split())
        if words > MAX_WORDS or dimensions > MAX_DIMENSIONS:
            raise LimitError(
                f"{path} announces {words:,} words of {dimensions:,} dimensions; "
                f"the limits are {MAX_WORDS:,} and {MAX_DIMENSIONS:,}"
            )
        binary = bool(_CONTROL_BYTE.search(file.read(1024)))
    try:
        from gensim.models import KeyedVectors
    except ImportError as error:
        raise InputError(
            f"reading the word2vec file {path} needs gensim, which is not installed: use Python 3.11 to 3.13, where it "
            "comes with compsieve, or run `pip install gensim`. A model saved by gensim or compsieve is read without it"
        ) from error
    keyed = KeyedVectors.load_word2vec_format(str(path.absolute()), binary=binary, unicode_errors="replace")
    return _by_frequency(keyed.index_to_key, keyed.vectors, None, "word2vec binary" if binary else "word2vec text")


def _read_gensim(path: Path) -> Contents:
    with _open(path) as file:
        return _by_frequency(*gensim_files.read(file, path), "gensim")


def _by_frequency(words: list[Any], vectors: Vectors, counts: Ints | None, origin: str) -> Contents:
    """Put the most frequent word first, if the counts are real."""
    rows = np.flatnonzero([word is not None for word in words])  # gensim leaves a row unused for each repeated word
    # Where a file gave no counts, gensim makes some up, counting down from the number of words.
    if counts is not None and np.array_equal(counts[rows], len(vectors) - rows):
        counts = None
    if counts is not None:
        rows = rows[np.argsort(-counts[rows], kind="stable")]
        counts = counts[rows].astype(np.int64)
    kept = [str(words[row]) for row in rows]
    return Contents(kept, vectors[rows].astype(np.float32, copy=False), counts, {"origin": origin})
