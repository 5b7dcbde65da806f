"""The vectors in a saved gensim `Word2Vec` or `KeyedVectors`.

Such a file is a pickle, and gensim's own loader runs any code that its author put there. Here nothing that the file
names is imported or called: each object is only noted down, and the arrays are then built from their bytes.
"""

import pickle
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Ints, Vectors


class _Noted:
    """Stands in for any object in a pickle: the name of what would make it, the arguments, and the fields."""

    maker = ""
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        """A model's own kinds of dictionary hold nothing that is needed."""


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[_Noted]:
        return type(name, (_Noted,), {"maker": name})


def read(file: BinaryIO, path: Path) -> tuple[list[Any], Vectors, Ints | None]:
    """Words, vectors and counts, row for row. The word of an unused row is None."""
    fields, stem = _fields(_Unpickler(file, encoding="latin1").load()), path.name
    if "wv" in fields:
        fields, stem = _fields(fields["wv"]), f"{stem}.wv"
    # The second name of each pair is that of an older gensim.
    words = fields.get("index_to_key", fields.get("index2word"))
    apart = fields.get("__numpys", [])
    array = next((name for name in ("vectors", "syn0") if name in apart or fields.get(name)), None)
    if words is None or array is None:
        raise InputError(
            f"{path} is not a gensim Word2Vec or KeyedVectors: write its vectors with gensim's save_word2vec_format"
        )
    vectors = _beside(path, f"{stem}.{array}") if array in apart else _built(fields[array])
    return [_built(word) for word in words], vectors, _counts(fields, len(words))


def _fields(saved: Any) -> dict[str, Any]:
    return saved.state if isinstance(saved, _Noted) and isinstance(saved.state, dict) else {}


def _beside(path: Path, name: str) -> Vectors:
    """A large array has a file of its own, which is compressed if the model's is."""
    if path.suffix not in (".gz", ".bz2"):
        return np.load(path.with_name(f"{name}.npy"), allow_pickle=False)
    with np.load(path.with_name(f"{name}.npz"), allow_pickle=False) as arrays:
        return arrays["val"]


def _counts(fields: dict[str, Any], rows: int) -> Ints | None:
    if "vocab" not in fields:
        return _built(fields.get("expandos", {}).get("count"))
    counts = np.zeros(rows, np.int64)  # before gensim 4, each word has a record of its own
    for entry in map(_fields, fields["vocab"].values()):
        counts[entry["index"]] = _built(entry.get("count")) or 0
    return counts if counts.any() else None


def _built(saved: Any) -> Any:
    """An array or a NumPy scalar, from each of the forms in which NumPy pickles one. Plain values stay as they are."""
    match saved:
        case _Noted(maker="_reconstruct", state=(_, shape, dtype, by_column, data)):
            return _numbers(data, dtype).reshape(shape, order="F" if by_column else "C")
        case _Noted(maker="_frombuffer", arguments=(data, dtype, shape, order)):
            return _numbers(data, dtype).reshape(shape, order=order)
        case _Noted(maker="scalar", arguments=(dtype, data)):
            return _numbers(data, dtype).item()
        case _Noted():
            raise ValueError(f"it holds a {saved.maker} in place of a word or an array")
    return saved


def _numbers(data: Any, dtype: _Noted) -> Any:
    if isinstance(data, _Noted):  # protocol 2 has no bytes, and writes them as a call that encodes text
        data = data.arguments[0]
    byte_order, kind = dtype.state[1], dtype.arguments[0]
    return np.frombuffer(data.encode("latin1") if isinstance(data, str) else data, byte_order + kind)
