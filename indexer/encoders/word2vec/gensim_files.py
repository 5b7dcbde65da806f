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


class _StandIn:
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
    def find_class(self, module: str, name: str) -> type[_StandIn]:
        return type(name, (_StandIn,), {"maker": name})


def read(file: BinaryIO, path: Path) -> tuple[list[Any], Vectors, Ints | None]:
    """Words, vectors and counts, row for row. The word of an unused row is None."""
    fields = _fields(_Unpickler(file, encoding="latin1").load())
    prefix = path.name  # of the files that hold large arrays
    if "wv" in fields:  # a whole Word2Vec
        fields = _fields(fields["wv"])
        prefix = f"{prefix}.wv"
    # The second name of each pair is that of an older gensim.
    words = fields.get("index_to_key", fields.get("index2word"))
    in_own_files = fields.get("__numpys", [])
    arrays = [name for name in ("vectors", "syn0") if name in in_own_files or fields.get(name)]
    if words is None or not arrays:
        raise InputError(
            f"{path} is not a gensim Word2Vec or KeyedVectors: write its vectors with gensim's save_word2vec_format"
        )
    array = arrays[0]
    vectors = _read_beside(path, f"{prefix}.{array}") if array in in_own_files else _built(fields[array])
    return [_built(word) for word in words], vectors, _counts(fields, len(words))


def _fields(saved: Any) -> dict[str, Any]:
    return saved.state if isinstance(saved, _StandIn) and isinstance(saved.state, dict) else {}


def _read_beside(path: Path, name: str) -> Vectors:
    """Read a large array from its own file, which is compressed if the model's is."""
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
        case _StandIn(maker="_reconstruct", state=(_, shape, dtype, by_column, data)):
            return _numbers(data, dtype).reshape(shape, order="F" if by_column else "C")
        case _StandIn(maker="_frombuffer", arguments=(data, dtype, shape, order)):
            return _numbers(data, dtype).reshape(shape, order=order)
        case _StandIn(maker="scalar", arguments=(dtype, data)):
            return _numbers(data, dtype).item()
        case _StandIn():
            raise ValueError(f"it holds a {saved.maker} in place of a word or an array")
    return saved


def _numbers(data: Any, dtype: _StandIn) -> Any:
    if isinstance(data, _StandIn):  # protocol 2 has no bytes, and writes them as a call that encodes text
        data = data.arguments[0]
    if isinstance(data, str):
        data = data.encode("latin1")
    byte_order, kind = dtype.state[1], dtype.arguments[0]
    return np.frombuffer(data, byte_order + kind)
