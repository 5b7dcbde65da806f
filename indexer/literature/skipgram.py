"""Skip-gram with hierarchical softmax, fitted to the corpus's counts without drawing a random number.

A Word2Vec run estimates this model from randomly drawn pairs and a random start, and its noise is as large as the
differences between elements. But the likelihood depends on the corpus only through two tables: how often the path
to a word's neighbours visits each node of the Huffman tree, and which way it turns there. With s = word · node / 2,

    loss = Σ visits · log cosh s − lean · s        lean = left turns − right turns

and all of it can be minimised at once, in less time than one run takes.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from tqdm import tqdm

from ...store.composition import Floats, Ints, Vectors

NODES = 3072  # the busiest in the tree, which take about 90% of all visits; the rest only tell rare words apart
ITERATIONS = 60

_CHUNK = 1_000_000  # tokens counted at a time
_BLOCK = 256  # words at a time, so that their scores stay in the processor's cache


def count_turns(sentences: Iterable[list[str]], model: Any, rows: Ints) -> tuple[Vectors, Vectors]:
    """Visits and lean (words × nodes) that one pass of this gensim model would see on average, for the given words."""
    from scipy.sparse import csr_array

    size, window = len(model.wv), model.window
    codes, points = model.wv.expandos["code"], model.wv.expandos["point"]
    # Nodes are numbered as they are merged, so the busiest come last.
    turns = csr_array(
        (1 - 2 * np.concatenate(codes).astype(np.float32), np.concatenate(points), np.cumsum([0, *map(len, codes)])),
        shape=(size, size - 1),
    )[:, -NODES:]
    survival = (model.wv.expandos["sample_int"] / 2**32).astype(np.float32)  # frequent words are thinned out
    visits = np.zeros((len(rows), turns.shape[1]), dtype=np.float32)
    lean = np.zeros_like(visits)
    for ids in _chunks(sentences, model.wv.key_to_index, window):
        pairs = csr_array((size, size), dtype=np.float32)
        for distance in range(1, window + 1):
            within = (ids[:-distance] >= 0) & (ids[distance:] >= 0)
            first, second = ids[:-distance][within], ids[distance:][within]
            reach = (window + 1 - distance) / window  # a run draws each window's width from 1 to `window`
            pairs += csr_array((reach * survival[first] * survival[second], (first, second)), shape=(size, size))
        neighbours = (pairs + pairs.T)[rows]
        visits += (neighbours @ abs(turns)).toarray()
        lean += (neighbours @ turns).toarray()
    return visits, lean


def fit(visits: Vectors, lean: Vectors, dimensions: int, ridge: float) -> Vectors:
    """Word vectors that minimise the loss plus `ridge` × half the squared length of every vector."""
    from scipy.optimize import minimize

    words = len(visits)
    # Roughly 1 / sqrt(curvature): in these units frequent and rare words settle equally fast.
    scale = 1 / np.sqrt(0.005 * np.concatenate([visits.sum(axis=1), visits.sum(axis=0)]) + ridge)[:, None]

    def vectors_at(position: Floats) -> Vectors:
        return position.reshape(len(scale), -1).astype(np.float32) * scale

    def objective(position: Floats) -> tuple[float, Floats]:
        vectors = vectors_at(position)
        loss, gradient = loss_and_gradient(vectors[:words], vectors[words:], visits, lean)
        penalty = ridge / 2 * float(np.square(vectors).sum(dtype=np.float64))
        return loss + penalty, ((gradient + ridge * vectors) * scale).ravel().astype(np.float64)

    start = _start(lean * scale[:words] * scale[words:].T, dimensions)
    with tqdm(total=ITERATIONS, desc="fitting", unit="step", disable=None, leave=False) as progress:
        best = minimize(
            objective,
            start.ravel().astype(np.float64),
            jac=True,
            method="L-BFGS-B",
            callback=lambda _: progress.update(),
            options={"maxiter": ITERATIONS, "maxcor": 5},
        )
    fitted = vectors_at(best.x)[:words]
    return np.pad(fitted, ((0, 0), (0, dimensions - fitted.shape[1])))  # a tiny vocabulary fills fewer dimensions


def loss_and_gradient(words: Vectors, nodes: Vectors, visits: Vectors, lean: Vectors) -> tuple[float, Vectors]:
    """The loss, and its gradient with the words' rows above the nodes'."""
    loss, by_word, by_node = 0.0, np.empty_like(words), np.zeros_like(nodes)
    for first in range(0, len(words), _BLOCK):
        block = slice(first, first + _BLOCK)
        scores = words[block] / 2 @ nodes.T
        slope = np.tanh(scores)
        log_cosh = np.abs(scores) - np.log1p(np.abs(slope))  # cannot overflow
        by_row = np.einsum("ij,ij->i", visits[block], log_cosh) - np.einsum("ij,ij->i", lean[block], scores)
        loss += float(by_row.sum(dtype=np.float64))
        slope *= visits[block]
        slope -= lean[block]
        by_word[block] = slope @ nodes
        by_node += slope.T @ words[block]
    gradient = np.vstack([by_word, by_node])
    gradient /= 2
    return loss, gradient


def _start(lean: Vectors, dimensions: int) -> Vectors:
    """The directions in which the loss falls fastest from zero: the leading singular vectors of the lean.

    The corpus holds more patterns of nearly equal weight than there are dimensions. A random start would decide
    among them by luck.
    """
    from scipy.linalg import eigh

    nodes = lean.shape[1]
    squares, directions = eigh(lean.T @ lean, subset_by_index=(max(0, nodes - dimensions), nodes - 1))
    start = np.vstack([lean @ directions, directions * np.sqrt(squares.clip(min=0))])
    return start * (0.5 / start.std())


def _chunks(sentences: Iterable[list[str]], index: dict[str, int], gap: int) -> Iterator[Ints]:
    """Word numbers, with enough -1 after each sentence that no window reaches the next."""
    ids: list[int] = []
    for sentence in sentences:
        ids += map(index.__getitem__, sentence)
        ids += [-1] * gap
        if len(ids) >= _CHUNK:
            yield np.array(ids)
            ids = []
    yield np.array(ids, dtype=np.int64)
