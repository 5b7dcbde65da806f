"""Word vectors from a stream of documents."""

import importlib.util
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from compsieve.indexer.encoders.word2vec.model import WordVectors
from compsieve.indexer.literature.text import tokens
from compsieve.indexer.literature.text.chemistry import ELEMENTS
from compsieve.store.errors import InputError, LimitError
from compsieve.store.model.composition import Ints, Vectors
from compsieve.store.wording import option

from . import skipgram

# Paper 1's, under gensim's names. The paper does not state `sample` and `epochs`, which are gensim's defaults.
SETTINGS = {"sg": 1, "hs": 1, "negative": 0, "vector_size": 200, "window": 5, "min_count": 1, "sample": 1e-3}
EPOCHS = 5
VOCABULARY = 15_000
MAX_VOCABULARY = 100_000  # the direct fit needs about 70 kB of memory for each word
MAX_RUNS = 100

_LONGEST_SENTENCE = 10_000  # words; gensim ignores the rest of a longer one


def train(
    documents: Iterable[str], *, runs: int | None = None, seed: int = 0, vocabulary: int | None = None
) -> WordVectors:
    """Train a skip-gram model, reading the documents once.

    By default the model is fitted directly to the corpus's counts, so that neither a seed nor the order of the
    documents has a say, and a few more documents change little. `runs=1` is paper 1's single stochastic run from
    `seed`; more runs are aligned and averaged.
    The result holds every element seen and the `vocabulary` most frequent words: by default 15,000, or all with `runs`.
    """
    _check(runs, seed, vocabulary)

    with tempfile.TemporaryDirectory(prefix="compsieve-") as folder:
        path = Path(folder, "sentences.txt")
        counts, document_count = _write_sentences(documents, path)
        too_little = f"the {document_count:,} documents hold too little text to train on: give more English abstracts"
        if len(counts) < 3:
            raise InputError(too_little)
        words = list(counts)
        limit = vocabulary or (len(words) if runs else VOCABULARY)
        rows = _frequent_or_element(words, limit)
        sentences = _Sentences(path)
        if runs is None:
            vectors, method = _fit_directly(sentences, counts, rows)
        else:
            seeds = np.random.SeedSequence(seed).generate_state(runs)  # so that seeds 0 and 1 share no run
            vectors = aligned_mean(_run(sentences, counts, int(run_seed))[rows] for run_seed in seeds)
            method = {"method": "stochastic runs", "runs": runs, "seed": seed, "epochs": EPOCHS}
    card = {
        "settings": SETTINGS | method,
        "tokeniser": tokens.VERSION,
        "documents": document_count,
        "tokens": sum(counts.values()),
        "distinct_words": len(words),
    }
    placed = np.linalg.norm(vectors, axis=1) > 1e-3  # a word whose neighbours are those of chance has no direction
    if not placed.any():
        raise InputError(too_little)
    kept = [words[row] for row in rows[placed]]
    return WordVectors(kept, vectors[placed], np.array([counts[word] for word in kept], dtype=np.int64), card)


def aligned_mean(runs: Iterable[Vectors]) -> Vectors:
    """The mean of the runs, each first rotated onto the first: a run's axes are arbitrary, its angles are not."""
    from scipy.linalg import orthogonal_procrustes

    others = iter(runs)  # one at a time: a hundred runs of a large vocabulary would not fit into memory
    first = total = next(others)
    count = 1
    for run in others:
        rotation, _ = orthogonal_procrustes(run, first)
        total = total + run @ rotation
        count += 1
    return total / np.float32(count)


def _check(runs: int | None, seed: int, vocabulary: int | None) -> None:
    for name, value, least in (("runs", runs, 1), ("seed", seed, 0), ("vocabulary", vocabulary, 1)):
        if value is not None and value < least:
            raise InputError(f"{option(name)} must be at least {least}, not {value}")
    for name, value, most in (("runs", runs, MAX_RUNS), ("vocabulary", vocabulary, MAX_VOCABULARY)):
        if value is not None and value > most:
            raise LimitError(f"{option(name)} can be at most {most:,}, not {value:,}")
    if runs is not None and importlib.util.find_spec("gensim") is None:
        raise InputError(
            f"{option('runs')} trains with gensim, which is not installed: run `pip install gensim`, "
            f"or leave {option('runs')} out for the direct fit"
        )


class _Sentences:
    """The sentences of a file that has one on each line. They can be read again and again."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __iter__(self) -> Iterator[list[str]]:
        with self.path.open(encoding="utf-8") as file:
            for line in file:
                words = line.split()
                for start in range(0, len(words), _LONGEST_SENTENCE):
                    yield words[start : start + _LONGEST_SENTENCE]


def _write_sentences(documents: Iterable[str], path: Path) -> tuple[dict[str, int], int]:
    """Write a sentence on each line. Returns the words' counts, most frequent first, and the number of documents."""
    counts: Counter[str] = Counter()
    document_count = 0
    with path.open("w", encoding="utf-8") as file:
        for document in tqdm(documents, desc="reading", unit=" documents", disable=None, leave=False):
            document_count += 1
            for sentence in tokens.tokenise(document):
                if len(sentence) > 1:  # a word with no neighbour teaches nothing
                    counts.update(sentence)
                    file.write(" ".join(sentence) + "\n")
    # Ties go by spelling, so that the vocabulary does not depend on the order of the documents.
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))), document_count


def _frequent_or_element(words: list[str], limit: int) -> Ints:
    return np.array([row for row, word in enumerate(words) if row < limit or word in ELEMENTS])


def _run(sentences: Iterable[list[str]], counts: dict[str, int], seed: int) -> Vectors:
    """The vectors of one stochastic run of gensim's Word2Vec."""
    from gensim.models import Word2Vec

    # With more than one worker, a seed would not reproduce its run.
    model = Word2Vec(**SETTINGS, seed=seed, workers=1, sorted_vocab=0)
    model.build_vocab_from_freq(counts)
    total = sum(counts.values())
    with tqdm(total=EPOCHS * total, desc="training", unit=" words", unit_scale=True, disable=None, leave=False) as bar:
        model.train(_WithProgress(sentences, bar), total_words=total, epochs=EPOCHS)
    return model.wv.vectors


class _WithProgress:
    """Sentences that can be read again and again, moving a progress bar."""

    def __init__(self, sentences: Iterable[list[str]], bar: Any) -> None:
        self.sentences = sentences
        self.bar = bar

    def __iter__(self) -> Iterator[list[str]]:
        for sentence in self.sentences:
            self.bar.update(len(sentence))
            yield sentence


def _fit_directly(sentences: Iterable[list[str]], counts: dict[str, int], rows: Ints) -> tuple[Vectors, dict[str, Any]]:
    """The vectors that are fitted to the counts of pairs, and what the model's card says of that method."""
    columns = np.intersect1d(rows, _frequent_or_element(list(counts), skipgram.CONTEXTS))
    seen = skipgram.count_pairs(sentences, counts, rows, columns, int(SETTINGS["window"]), SETTINGS["sample"])
    vectors = skipgram.fit(seen, np.searchsorted(rows, columns), int(SETTINGS["vector_size"]))
    method = {"contexts": len(columns), "iterations": skipgram.ITERATIONS, "decay": skipgram.DECAY}
    return vectors, {"hs": 0, "negative": 1, "method": "direct fit"} | method
