"""Word vectors as a model: the bundled one, those that `train` makes, and users' own files."""

import difflib
import glob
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
from compsieve.store.files.local import checksum_of
from compsieve.store.model.composition import SYMBOLS, Ints, Vectors

from . import vector_files
from .casing import Casing, casing_of, spelling

BUNDLED = Path(__file__).parents[2] / "bundled" / "w2v.npz"
RARE_BELOW = 200  # mentions; with fewer, two training runs agree less on a word (scripts/w2v_stability.py)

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
            rows = self.rows(text)
            if not rows:
                raise InputError(self._why_unknown(text))
            encoded[position] = self.vectors[np.array(rows)].mean(axis=0, dtype=np.float64)
        return encoded

    def rows(self, text: str) -> list[int]:
        """The rows of a text's words. One that is unknown is refused."""
        rows = self._rows(text)
        if None in rows:
            raise InputError(self._why_unknown(text))
        return [row for row in rows if row is not None]

    def has_word(self, word: str) -> bool:
        """Whether the vocabulary holds the word as it stands."""
        return self._written(word) is not None

    def knows(self, text: str) -> bool:
        """Whether the text has a vector."""
        rows = self._rows(text)
        return bool(rows) and None not in rows

    def rare_elements(self) -> dict[str, int]:
        """The known elements that the corpus mentions too rarely to trust, with their counts, rarest first."""
        if self.counts is None:
            return {}
        rows = {symbol: self._element(symbol) for symbol in SYMBOLS}
        mentions = {symbol: int(self.counts[row]) for symbol, row in rows.items() if row is not None}
        rarest_first = sorted(mentions.items(), key=lambda item: item[1])
        return {symbol: count for symbol, count in rarest_first if count < RARE_BELOW}

    def casing_identity(self) -> Identity:
        """What the vocabulary adds to the identity of its files: the casing, where caches hold vectors of another."""
        return {"casing": self._casing.value} if self._casing is Casing.MATNEXUS else {}

    def save(self, path: Path | str) -> None:
        """Write an .npz file with no pickle in it. Equal models give equal bytes."""
        vector_files.write(Path(path), vector_files.Contents(self.words, self.vectors, self.counts, self.card))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    @cached_property
    def _casing(self) -> Casing:
        is_ours = "tokeniser" in self.card
        return Casing.KEPT if is_ours else casing_of(self._index)

    def _element(self, symbol: str) -> int | None:
        """The row of an element. In lower case, In and As are English words, and no element's."""
        if self._casing is not Casing.KEPT and symbol in ALSO_WORDS:
            return None
        return self._written(symbol)

    def _rows(self, text: str) -> list[int | None]:
        """The rows of a text's words, with None in place of what is unknown."""
        return [row for word in self._words(text) for row in self._word_rows(word)]

    def _words(self, text: str) -> Iterator[str]:
        """A text's words, without the K of `300 K`. A word such as `I-V` stays whole if the vocabulary has it."""
        blanked = without_lookalikes(text)
        for match in re.finditer(r"\S+", text):
            word = match[0]
            if word not in SYMBOLS and self._written(word) is not None:
                yield word
            else:
                yield from blanked[match.start() : match.end()].split()

    def _word_rows(self, word: str) -> list[int | None]:
        """The rows of one word: none for a stop word, several for `high-entropy`, and None for what is unknown."""
        if word in SYMBOLS:
            return [self._element(word)]
        row = self._written(word)
        if row is not None:
            return [row]
        rows = [self._element(term) if term in SYMBOLS else self._written(term) for term in tokens.terms(word)]
        if None in rows and folded(word) != word:
            return self._word_rows(folded(word))
        return rows

    def _written(self, word: str) -> int | None:
        """The row of a word as it stands, apart from the vocabulary's casing."""
        return self._index.get(spelling(word, self._casing))

    def _why_no_element(self, symbol: str) -> str:
        if self._written(symbol) is not None:
            return "it cannot tell it from the English word"
        if symbol in self._index:
            return f'it has "{symbol}" only as a piece of formulas, and MatNexus looks up "{symbol.lower()}"'
        return "it never saw it"

    def _why_unknown(self, text: str) -> str:
        """The message for a text that has no vector."""
        unknown = [word for word in self._words(text) if None in self._word_rows(word)]
        if not unknown:
            return f'"{text}" holds no word that the model could know: name a property, such as conductivity'
        word = unknown[0]
        if word in SYMBOLS:
            why = self._why_no_element(word)
            return f"the model has no vector for the element {word} ({why}): exclude {word} or use another model"
        symbols = re.findall(r"[A-Z][a-z]?", word)
        if len(symbols) > 1 and "".join(symbols) == word and not word.isupper() and set(symbols) <= set(SYMBOLS):
            with_amounts = "".join(f"{symbol}1" for symbol in symbols)
            return f'the model does not know the word "{word}"; for the mix of its elements, write {with_amounts}'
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
    digests = [checksum_of(path) for path in files(source)]
    return {"backend": "word2vec", "sha256": digests, "tokeniser": tokens.VERSION}


def load(source: str, identity: Identity) -> WordVectors:
    """Read any format of `vector_files`."""
    return WordVectors(*vector_files.read(files(source)[0]))
