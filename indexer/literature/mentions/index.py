"""The index as it is read from its file: a zip of arrays and JSON, each part unpacked when it is first needed."""

import json
import zipfile
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from compsieve.indexer.encoders.word2vec import model as word_model
from compsieve.indexer.literature.records import Record
from compsieve.store.errors import InputError
from compsieve.store.model.composition import Floats, Ints, Mask, Vectors

BUNDLED = word_model.BUNDLED.with_name("mentions.npz")
FORMAT_VERSION = 1
TEXTS_PER_PART = 256


class Kind(StrEnum):
    """What a paper can mention."""

    WORD = "word"
    PAIR = "pair"
    """Two words close together, written in alphabetical order with a space. Only of papers that name an element."""
    ELEMENT = "element"
    FORMULA = "formula"


@dataclass(frozen=True, eq=False)
class Mentions:
    """For each name of one kind, the papers that mention it: those of name i are `papers[starts[i]:starts[i + 1]]`."""

    names: list[str]
    """In the order of their code points."""
    starts: Ints
    papers: NDArray[np.unsignedinteger]
    counts: NDArray[np.uint8]
    """How often the paper does. A mention in the title counts three times."""

    @cached_property
    def paper_counts(self) -> Ints:
        """The number of papers that mention each name."""
        return np.diff(self.starts)

    @cached_property
    def rows(self) -> Ints:
        """For each entry of `papers`, the position of its name."""
        return np.repeat(np.arange(len(self.names)), self.paper_counts)

    def shares(self) -> Floats:
        """For each entry, its share of its paper's mentions. A name mentioned four times gets twice the share."""
        emphasis = np.sqrt(self.counts, dtype=np.float64)
        return emphasis / np.bincount(self.papers, emphasis)[self.papers]

    def row(self, name: str) -> int | None:
        """The position of a name, or None if no paper mentions it."""
        position = bisect_left(self.names, name)
        return position if self.names[position : position + 1] == [name] else None

    def of(self, name: str) -> tuple[NDArray[np.unsignedinteger], NDArray[np.uint8]]:
        """The papers that mention a name, and how often each does."""
        row = self.row(name)
        entries = slice(0) if row is None else slice(self.starts[row], self.starts[row + 1])
        return self.papers[entries], self.counts[entries]


class WordDirections:
    """A word model's vectors at unit length, by word."""

    def __init__(self, model: word_model.WordVectors) -> None:
        self.words = model.words
        self.rows = {word: row for row, word in enumerate(model.words)}
        self.unit_vectors = model.vectors / np.maximum(np.linalg.norm(model.vectors, axis=1, keepdims=True), 1e-12)


class LiteratureIndex:
    """A corpus's mentions, with the word vectors that it was built with. A paper is known by its position, from 0."""

    def __init__(self, path: Path, vectors: word_model.WordVectors) -> None:
        self.path = path
        self.directions = WordDirections(vectors)
        self.card: dict[str, Any] = self._json("card")
        if self.card["format"] != FORMAT_VERSION:
            raise InputError(f"{path} has format {self.card['format']}, not {FORMAT_VERSION}: upgrade compsieve")

    def __len__(self) -> int:
        return int(self.card["papers"])

    @cached_property
    def words(self) -> Mentions:
        return self._mentions(Kind.WORD)

    @cached_property
    def pairs(self) -> Mentions:
        return self._mentions(Kind.PAIR)

    @cached_property
    def elements(self) -> Mentions:
        return self._mentions(Kind.ELEMENT)

    @cached_property
    def formulas(self) -> Mentions:
        return self._mentions(Kind.FORMULA)

    @cached_property
    def formula_fractions(self) -> Vectors:
        """Atomic fractions, `formulas.names` × `elements.names`."""
        return self._array("fractions")

    @cached_property
    def ids(self) -> list[str]:
        """Each paper's DOI or other identifier; empty where its record had none."""
        return self._json("ids")

    @cached_property
    def years(self) -> NDArray[np.uint16]:
        """Each paper's year; 0 where its record had none."""
        return self._array("years")

    @cached_property
    def vector_rows(self) -> Ints:
        """For each of `words.names`, its row among the word vectors, or -1 if it has none."""
        return np.array([self.directions.rows.get(name, -1) for name in self.words.names], dtype=np.int64)

    @cached_property
    def vector_lengths(self) -> Vectors:
        """The length of each paper's vector, which is the sum of its words' vectors, each times its IDF."""
        return self._array("lengths")

    @cached_property
    def lemmas(self) -> dict[str, str]:
        """The corpus's inflected words in lower case, each with its term. This spares a search the dictionary."""
        return self._json("lemmas")

    @cached_property
    def abbreviations(self) -> dict[str, list[str]]:
        """The terms that each abbreviation most often stands for."""
        return self._json("abbreviations")

    @cached_property
    def element_names(self) -> dict[str, str]:
        """The symbol for each element's name."""
        return self._json("element_names")

    @cached_property
    def names_an_element(self) -> Mask:
        """The papers that can say anything about a composition."""
        return np.bincount(self.elements.papers, minlength=len(self)) > 0

    def records(self, papers: Sequence[int] | Ints) -> list[Record]:
        """The papers at these positions. Titles and abstracts are empty unless the index was built with its text."""
        parts = {paper // TEXTS_PER_PART for paper in papers} if self.card["text"] else set()
        texts = {part: self._json(f"texts/{part}") for part in parts}
        records = []
        for paper in papers:
            title, abstract = texts[paper // TEXTS_PER_PART][paper % TEXTS_PER_PART] if texts else ("", "")
            records.append(Record(title, abstract, self.ids[paper], int(self.years[paper]) or None))
        return records

    def _mentions(self, kind: Kind) -> Mentions:
        # Papers are stored as differences, which pack well. Where a name ends they wrap around, and so does the sum.
        gaps = self._array(f"{kind}/gaps")
        starts = np.append(0, np.cumsum(self._array(f"{kind}/sizes"), dtype=np.int64))
        papers = np.cumsum(gaps, dtype=gaps.dtype)
        return Mentions(self._json(f"{kind}/names"), starts, papers, self._array(f"{kind}/counts"))

    def _array(self, name: str) -> Any:
        with zipfile.ZipFile(self.path) as archive, archive.open(f"{name}.npy") as part:
            return np.lib.format.read_array(part, allow_pickle=False)

    def _json(self, name: str) -> Any:
        with zipfile.ZipFile(self.path) as archive:
            return json.loads(archive.read(f"{name}.json"))


@cache
def bundled_index() -> LiteratureIndex:
    """The index of the bundled model's corpus."""
    return LiteratureIndex(BUNDLED, word_model.load(str(word_model.BUNDLED), {}))


def idf(paper_counts: Ints | int, papers: int) -> Floats:
    """The inverse document frequency of terms that this many of the papers mention."""
    return np.log((papers + 1) / (np.asarray(paper_counts) + 0.5))


def pair_name(first: str, second: str) -> str:
    """Two neighbouring terms in either order, so that `reduction of oxygen` is `oxygen reduction`."""
    return f"{first} {second}" if first < second else f"{second} {first}"
