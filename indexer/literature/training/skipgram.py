"""Skip-gram with negative sampling, fitted to the corpus's counts without drawing a random number.

A Word2Vec run estimates its model from randomly drawn pairs and a random start, and its noise is as large as the
differences between elements. But on average the loss depends only on how often a word is seen beside each context,
and how often chance alone would put it there. With s = word · context,

    loss = Σ seen · log(1 + exp(−s)) + chance · log(1 + exp(s)) + DECAY · seen · (|word|² + |context|²) / 2

and all of it can be minimised at once. A word has one vector for both roles, since being neighbours is mutual.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from tqdm import tqdm

from compsieve.store.model.composition import Floats, Ints, Vectors

CONTEXTS = 3000  # the most frequent words, which make up nearly 90% of a corpus
# A corpus holds more patterns of nearly equal weight than there are dimensions, and a few abstracts would decide which
# of them get one. This much decay shrinks the patterns at that margin to little, so that it hardly matters.
DECAY = 0.007
ITERATIONS = 60

_CHUNK = 1_000_000  # tokens counted at a time
_BLOCK = 128  # words at a time, so that their scores stay in the processor's cache


def count_pairs(
    sentences: Iterable[list[str]], counts: dict[str, int], rows: Ints, columns: Ints, window: int, sample: float
) -> Vectors:
    """How often one pass of a run would, on average, see each word of `rows` beside each word of `columns`."""
    from scipy.sparse import csr_array

    shape = (len(counts), len(counts))
    rarity = sample * sum(counts.values()) / np.array(list(counts.values()), dtype=np.float32)
    survival = np.minimum(1, np.sqrt(rarity) + rarity)  # Word2Vec's rule for thinning out frequent words
    seen = np.zeros((len(rows), len(columns)), dtype=np.float32)
    for ids in _chunks(sentences, {word: row for row, word in enumerate(counts)}, window):
        pairs = csr_array(shape, dtype=np.float32)
        for distance in range(1, window + 1):
            within = (ids[:-distance] >= 0) & (ids[distance:] >= 0)
            first, second = ids[:-distance][within], ids[distance:][within]
            reach = (window + 1 - distance) / window  # a run draws each window's width from 1 to `window`
            pairs += csr_array((reach * survival[first] * survival[second], (first, second)), shape=shape)
        seen += (pairs + pairs.T)[rows][:, columns].toarray()
    return seen


def fit(seen: Vectors, contexts: Ints, dimensions: int) -> Vectors:
    """The vectors that minimise the loss, one for each row of `seen`. `contexts` gives the row of each column."""
    from scipy.optimize import minimize

    chance = np.outer(seen.sum(axis=1), seen.sum(axis=0) / (seen.sum() or 1))
    pairs = seen.sum(axis=1, keepdims=True)
    pairs[contexts, 0] += seen.sum(axis=0)
    # Roughly 1 / sqrt(curvature): in these units frequent and rare words settle equally fast.
    scale = np.divide(10, np.sqrt(pairs), out=np.zeros_like(pairs), where=pairs > 0)

    def vectors_at(position: Floats) -> Vectors:
        return position.reshape(len(scale), -1).astype(np.float32) * scale

    def objective(position: Floats) -> tuple[float, Floats]:
        vectors = vectors_at(position)
        loss, gradient = loss_and_gradient(vectors, contexts, seen, chance)
        pull = DECAY * pairs * vectors
        penalty = float((pull * vectors).sum(dtype=np.float64)) / 2
        return loss + penalty, ((gradient + pull) * scale).ravel().astype(np.float64)

    start = _start(seen, chance, contexts, np.sqrt(pairs) / 10, dimensions)
    with tqdm(total=ITERATIONS, desc="fitting", unit="step", disable=None, leave=False) as progress:
        best = minimize(
            objective,
            start.ravel().astype(np.float64),
            jac=True,
            method="L-BFGS-B",
            callback=lambda _: progress.update(),
            options={"maxiter": ITERATIONS, "maxcor": 5},
        )
    fitted = without_drift(vectors_at(best.x), contexts)
    return np.pad(fitted, ((0, 0), (0, dimensions - fitted.shape[1])))  # a tiny vocabulary fills fewer dimensions


def loss_and_gradient(vectors: Vectors, contexts: Ints, seen: Vectors, chance: Vectors) -> tuple[float, Vectors]:
    """The loss without the decay, counted from its value at zero, and its gradient."""
    halves = vectors[contexts] / 2  # log(1 + exp(±s)) = log 2 + log cosh(s / 2) ± s / 2
    loss = 0.0
    gradient = np.empty_like(vectors)
    by_context = np.zeros_like(halves)
    for first in range(0, len(vectors), _BLOCK):
        block = slice(first, first + _BLOCK)
        both = seen[block] + chance[block]
        excess = seen[block] - chance[block]
        scores = vectors[block] @ halves.T
        slope = np.tanh(scores)
        log_cosh = np.abs(scores) - np.log1p(np.abs(slope))  # cannot overflow
        by_row = np.einsum("ij,ij->i", both, log_cosh) - np.einsum("ij,ij->i", excess, scores)
        loss += float(by_row.sum(dtype=np.float64))
        slope *= both
        slope -= excess
        gradient[block] = slope @ halves
        by_context += slope.T @ vectors[block]
    gradient[contexts] += by_context / 2
    return loss, gradient


def without_drift(vectors: Vectors, contexts: Ints) -> Vectors:
    """The vectors, with the direction that the rare words share taken out of theirs.

    Rare words all drift one way, away from the contexts that they never meet, and would look alike for it.
    """
    rare = np.ones(len(vectors), dtype=bool)
    rare[contexts] = False
    drift = vectors[rare].sum(axis=0)
    if rare.sum() < vectors.shape[1] or not drift.any():  # the mean of a few words is their meaning
        return vectors
    return vectors - np.outer(rare * (vectors @ drift), drift / (drift @ drift))


def _start(seen: Vectors, chance: Vectors, contexts: Ints, weight: Vectors, dimensions: int) -> Vectors:
    """The leading eigenvectors of log(seen / chance), which the scores would equal given dimensions enough."""
    from scipy.linalg import eigh

    ideal = np.log((seen + 1) / (chance + 1)) * weight * weight[contexts].T
    among = ideal[contexts]
    size = len(contexts)
    strengths, directions = eigh((among + among.T) / 2, subset_by_index=(max(0, size - dimensions), size - 1))
    return ideal @ (directions / np.sqrt(1 + np.abs(strengths)))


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
