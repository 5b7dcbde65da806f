"""Word vectors as a model: the bundled one, those that `train` makes, and users' own files."""

import difflib
import glob
import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from compsieve.indexer.encoders.base import Identity
from compsieve.indexer.literature.text import tokens
from compsieve.indexer.literature.text.chemistry import ALSO_WORDS, without_lookalikes
from compsieve.indexer.literature.text.sentences import folded
from compsieve.store.errors import InputError, NotFoundError
from compsieve.store.model.composition import SYMBOLS, Ints, Vectors

from . import vector_files

BUNDLED = Path(__file__).parents[2] / "bundled" / "w2v.npz"
RARE_BELOW = 200  # mentions; docs/w2v.md gives the measurement behind it

_SUGGESTED_FROM = 50_000  # most frequent words, so that an error comes quickly from any vocabulary


@dataclass(frozen=True, eq=False)
class WordVectors:
    """A vocabulary, most frequent first, with one vector for each word."""

    words: list[str] = field(repr=False)
    vectors: Vectors = field(repr=False)
    counts: Ints | None = field(default=None, repr=False)
    card: dict[str, Any] = field(default_factory=dict)

    def encode(self, texts: Sequence[str]) -> Vectors:
        """The vector of each element symbol or word; for a phrase, the mean of its words."""
        encoded = np.empty((len(texts), self.vectors.shape[1]), dtype=np.float32)
        for position, text in enumerate(texts):
            rows = self._rows(text)
            if not rows or None in rows:
                raise InputError(self._why_unknown(text))
            encoded[position] = self.vectors[np.array(rows)].mean(axis=0, dtype=np.float64)
        return encoded

    def knows(self, text: str) -> bool:
        rows = self._rows(text)
        return bool(rows) and None not in rows

    def rare_elements(self) -> dict[str, int]:
        """The known elements that the corpus mentions too rarely to trust, with their counts, rarest first."""
        if self.counts is None:
            return {}
        counts = {symbol: int(self.counts[row]) for symbol in SYMBOLS if (row := self._element(symbol)) is not None}
        return {
            symbol: counts[symbol] for symbol in sorted(counts, key=counts.__getitem__) if counts[symbol] < RARE_BELOW
        }

    def save(self, path: Path | str) -> None:
        """Write an .npz file with no pickle in it. Equal models give equal bytes."""
        vector_files.write(Path(path), vector_files.Contents(self.words, self.vectors, self.counts, self.card))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def _lower_cased(self) -> bool:
        """Whether symbols were lower-cased before training, as MatNexus does and `train` never does."""
        return "tokeniser" not in self.card and not any(symbol in self._index for symbol in SYMBOLS)

    def _element(self, symbol: str) -> int | None:
        if not self._lower_cased:
            return self._index.get(symbol)
        return None if symbol in ALSO_WORDS else self._index.get(symbol.lower())

    def _rows(self, text: str) -> list[int | None]:
        return [row for word in self._words(text) for row in self._word_rows(word)]

    def _words(self, text: str) -> Iterator[str]:
        """Without the K of `300 K`. A word such as `I-V` stays whole if the vocabulary has it."""
        blanked = without_lookalikes(text)
        for word in re.finditer(r"\S+", text):
            known = self._written(word[0]) is not None and word[0] not in SYMBOLS
            yield from [word[0]] if known else blanked[word.start() : word.end()].split()

    def _word_rows(self, word: str) -> list[int | None]:
        """No row for a stop word, several for `high-entropy`, and None in place of what is unknown."""
        if word in SYMBOLS:
            return [self._element(word)]
        if (row := self._written(word)) is not None:
            return [row]
        rows = [self._element(term) if term in SYMBOLS else self._written(term) for term in tokens.terms(word)]
        return self._word_rows(folded(word)) if None in rows and folded(word) != word else rows

    def _written(self, word: str) -> int | None:
        return self._index.get(word.lower() if self._lower_cased else word)

    def _why_unknown(self, text: str) -> str:
        word = next((word for word in self._words(text) if None in self._word_rows(word)), None)
        if word is None:
            return f'"{text}" holds no word that the model could know: name a property, such as conductivity'
        if word in SYMBOLS:
            why = "cannot tell it from the English word" if self._written(word) is not None else "never saw it"
            return f"the model has no vector for the element {word} (it {why}): exclude {word} or use another model"
        spellings = {known.lower(): known for known in reversed(self.words[:_SUGGESTED_FROM])}
        near = [spellings[match] for match in difflib.get_close_matches(word.lower(), spellings, n=5, cutoff=0.7)]
        advice = f"near matches: {', '.join(near)}" if near else "choose another word or model"
        return f'the model does not know the word "{word}"; {advice}'


def files(source: str) -> list[Path]:
    """The model's file, and the arrays that gensim keeps beside a large model as `NAME.wv.vectors.npy`."""
    path = Path(source)
    if not path.is_file():
        raise NotFoundError(f"there is no file of word vectors at {source}")
    if not vector_files.is_pickle(path):
        return [path]
    return [path, *sorted(path.parent.glob(f"{glob.escape(path.name)}.*.np[yz]"))]


def identify(source: str) -> Identity:
    """Hashes of the model's files, and the version of the rules by which a text finds its words."""
    digests = []
    for path in files(source):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return {"backend": "word2vec", "sha256": digests, "tokeniser": tokens.VERSION}


def load(source: str, identity: Identity) -> WordVectors:
    """Read any format of `vector_files`."""
    return WordVectors(*vector_files.read(files(source)[0]))
