"""Write the index of a stream of papers. DuckDB does the sorting, on disk, so that memory stays bounded."""

import json
import logging
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from compsieve.indexer.encoders.word2vec.model import WordVectors
from compsieve.indexer.literature.records import Record
from compsieve.indexer.literature.text import tokens
from compsieve.store.errors import InputError, StoreError
from compsieve.store.model.composition import Vectors
from compsieve.store.wording import counted, shorten

from .abbreviations import meanings
from .index import FORMAT_VERSION, TEXTS_PER_PART, Kind, WordDirections, idf
from .materials import composition_of, element_names
from .paper_reader import PaperReader, pairs_of

logger = logging.getLogger("compsieve")

# Characters. Of the bundled corpus's abstracts, half have under 1,220 and 99.9% under this. Longer texts are chapters,
# editorials and digests of many papers. Even a digest's opening may be another paper's, so no part is kept.
LONGEST_ABSTRACT = 8_000

_DATABASE_SETTINGS: dict[str, Any] = {"memory_limit": "800MB", "threads": 2}
_ROWS_AT_A_TIME = 500_000
_PAPERS_PER_PAIR = 12_000  # a pair of words is kept if one paper in this many has it, and two at least
_UNAMBIGUOUS = 0.75  # share of an abbreviation's definitions that must agree for it to count as its long form


def build_index(records: Iterable[Record], vectors: WordVectors, path: Path, *, keep_text: bool = True) -> None:
    """Index the papers into a new file. `keep_text` also stores their titles and abstracts, to be shown as sources.

    A text too long to be an abstract is left out, with a warning, and its paper counts by its title.
    The same papers in the same order give the same bytes.
    """
    with (
        tempfile.TemporaryDirectory(prefix="compsieve-") as folder,
        _scratch_database(Path(folder)) as database,
        zipfile.ZipFile(path, "w") as archive,
    ):
        builder = _Builder(database, archive, Path(folder))
        builder.read(_without_overlong_texts(records), keep_text)
        builder.spell_out_abbreviations()
        names = {kind: builder.write_mentions(kind) for kind in Kind}
        builder.write_array("fractions", _fractions(names[Kind.FORMULA], names[Kind.ELEMENT]))
        builder.write_array("lengths", builder.vector_lengths(WordDirections(vectors)))
        card = {"format": FORMAT_VERSION, "tokeniser": tokens.VERSION, "papers": builder.papers, "text": keep_text}
        builder.write_json("card", card)


def _without_overlong_texts(records: Iterable[Record]) -> Iterator[Record]:
    """Each record, with its title alone if its text is too long to be an abstract. Warns once, at the end."""
    overlong = []
    for record in records:
        if len(record.abstract) <= LONGEST_ABSTRACT:
            yield record
        else:
            overlong.append((len(record.abstract), shorten(record.id or record.title or record.abstract)))
            yield replace(record, abstract="")
    if overlong:
        length, name = max(overlong)
        logger.warning(
            f"The index of papers leaves out {counted(len(overlong), 'text')} of over {LONGEST_ABSTRACT:,} characters, "
            f"too long for an abstract, and keeps any title. The longest, {name}, has {length:,}. "
            "To have such a text count, give each of its papers as a record with the abstract alone."
        )


@contextmanager
def _scratch_database(folder: Path) -> Iterator[Any]:
    import duckdb

    try:
        with duckdb.connect(folder / "mentions.duckdb", config=_DATABASE_SETTINGS) as database:
            database.execute("SET enable_progress_bar = false")
            yield database
    except (duckdb.OperationalError, duckdb.FatalException) as error:  # such as a full disk
        raise StoreError(f"cannot index the papers in the temporary folder {folder.parent}: {error}") from error


class _Builder:
    """Fills the table `found` with a row for each paper and name, and writes the index's parts from it."""

    def __init__(self, database: Any, archive: zipfile.ZipFile, folder: Path) -> None:
        self.database = database
        self.archive = archive
        self.folder = folder
        self.reader = PaperReader()
        self.papers = 0

    def read(self, records: Iterable[Record], keep_text: bool) -> None:
        """Fill `found`, and write the parts that need no more than one pass over the papers."""
        self.database.execute("CREATE TABLE found (kind VARCHAR, name VARCHAR, paper INTEGER, count INTEGER)")
        ids: list[str] = []
        years: list[int] = []
        stream = iter(tqdm(records, desc="indexing", unit=" documents", disable=None, leave=False))
        while part := list(islice(stream, TEXTS_PER_PART)):
            if keep_text:
                texts = [(record.title, record.abstract) for record in part]
                self.write_json(f"texts/{self.papers // TEXTS_PER_PART}", texts)
            self._insert(part)
            ids += [record.id for record in part]
            years += [record.year or 0 for record in part]
        if not self.papers:
            raise InputError("there is no paper to index: give files with titles and abstracts")
        self.write_json("ids", ids)
        self.write_array("years", np.array(years, dtype=np.uint16))
        self.write_json("lemmas", self.reader.lemmas)
        self.write_json("element_names", element_names())

    def spell_out_abbreviations(self) -> None:
        """Count each mention of `OER` as one of `oxygen evolution reaction` too."""
        known = meanings(self.reader.definitions)
        self.write_json("abbreviations", {abbreviation: meaning.terms for abbreviation, meaning in known.items()})
        rows = []
        for abbreviation, (terms, share) in known.items():
            if share >= _UNAMBIGUOUS:
                rows += [(abbreviation, Kind.WORD.value, term) for term in terms]
                rows += [(abbreviation, Kind.PAIR.value, pair) for pair in pairs_of(terms)]
        self._register("long_forms", rows, abbreviation="string", kind="string", name="string")
        self.database.execute(
            "INSERT INTO found SELECT long_forms.kind, long_forms.name, paper, count FROM found "
            "JOIN long_forms ON found.kind = 'word' AND found.name = abbreviation "
            "WHERE long_forms.kind = 'word' OR paper IN (SELECT paper FROM found WHERE kind = 'element')"
        )

    def write_mentions(self, kind: Kind) -> list[str]:
        """Write the parts that `Mentions` is read from, and return the names."""
        least = max(2, self.papers // _PAPERS_PER_PAIR) if kind is Kind.PAIR else 1
        self.database.execute(
            f"CREATE TABLE {kind}_names AS SELECT name, row_number() OVER (ORDER BY name)::INTEGER - 1 AS row "
            "FROM (SELECT name FROM found WHERE kind = ? GROUP BY name HAVING count(*) >= ?)",
            [kind.value, least],
        )
        self.database.execute(
            f"CREATE TABLE {kind}_mentions AS SELECT row, paper, least(sum(count), 255)::UTINYINT AS count "
            f"FROM found JOIN {kind}_names USING (name) WHERE kind = ? GROUP BY row, paper",
            [kind.value],
        )
        names = [name for (name,) in self.database.sql(f"SELECT name FROM {kind}_names ORDER BY row").fetchall()]
        sizes = self.database.sql(f"SELECT count(*) AS size FROM {kind}_mentions GROUP BY row ORDER BY row")
        sizes = sizes.fetchnumpy()["size"].astype(np.uint32)
        gaps = self._on_disk(f"{kind}-gaps", np.min_scalar_type(self.papers), int(sizes.sum()))
        counts = self._on_disk(f"{kind}-counts", np.dtype(np.uint8), len(gaps))
        done = last = 0
        for batch in self._batches(f"SELECT paper, count FROM {kind}_mentions ORDER BY row, paper"):
            papers = batch["paper"].to_numpy()
            gaps[done : done + len(papers)] = np.diff(papers, prepend=last).astype(gaps.dtype)
            counts[done : done + len(papers)] = batch["count"].to_numpy()
            done += len(papers)
            last = papers[-1]
        self.write_json(f"{kind}/names", names)
        for name, array in (("sizes", sizes), ("gaps", gaps), ("counts", counts)):
            self.write_array(f"{kind}/{name}", array)
        return names

    def vector_lengths(self, vectors: WordDirections) -> Vectors:
        """The length of the sum of each paper's word vectors, each scaled to its word's IDF."""
        from scipy.sparse import csr_array

        words = self.database.sql(
            "SELECT name, count(*) FROM word_mentions JOIN word_names USING (row) GROUP BY row, name ORDER BY row"
        ).fetchall()
        vector_rows = np.array([vectors.rows.get(word, -1) for word, _ in words], dtype=np.int64)
        weights = idf(np.array([size for _, size in words]), self.papers) * (vector_rows >= 0)
        lengths = np.zeros(self.papers, dtype=np.float32)
        step = 16_384
        for first in range(0, self.papers, step):
            query = f"SELECT row, paper FROM word_mentions WHERE paper >= {first} AND paper < {first + step}"
            found = self.database.sql(query).fetchnumpy()
            places = (found["paper"] - first, np.maximum(vector_rows[found["row"]], 0))
            shape = (min(step, self.papers - first), len(vectors.words))
            sums = csr_array((weights[found["row"]], places), shape=shape) @ vectors.unit_vectors
            lengths[first : first + step] = np.linalg.norm(sums, axis=1)
        return lengths

    def write_array(self, name: str, array: Any) -> None:
        with self.archive.open(_entry(f"{name}.npy"), "w", force_zip64=True) as part:
            np.lib.format.write_array(part, array)

    def write_json(self, name: str, value: Any) -> None:
        self.archive.writestr(_entry(f"{name}.json"), json.dumps(value, sort_keys=True, separators=(",", ":")))

    def _insert(self, records: list[Record]) -> None:
        rows = []
        for paper, record in enumerate(records, self.papers):
            for kind, counts in self.reader.mentions(record).items():
                label = kind.value
                rows += [(label, name, paper, count) for name, count in counts.items()]
        self._register("new", rows, kind="string", name="string", paper="int32", count="int32")
        self.database.execute("INSERT INTO found FROM new")
        self.papers += len(records)

    def _register(self, table: str, rows: list[Any], **types: str) -> None:
        """Show rows to DuckDB as a table. `types` names its columns, each with its Arrow type."""
        import pyarrow as pa

        columns = {
            name: pa.array([row[position] for row in rows], pa.type_for_alias(alias))
            for position, (name, alias) in enumerate(types.items())
        }
        self.database.register(table, pa.table(columns))

    def _batches(self, query: str) -> Any:
        return self.database.sql(query).to_arrow_reader(_ROWS_AT_A_TIME)

    def _on_disk(self, name: str, dtype: np.dtype[Any], size: int) -> Any:
        return np.memmap(self.folder / name, dtype, "w+", shape=size) if size else np.zeros(0, dtype)


def _entry(name: str) -> zipfile.ZipInfo:
    """A compressed part with no date of its own."""
    entry = zipfile.ZipInfo(name)
    entry.compress_type = zipfile.ZIP_DEFLATED
    return entry


def _fractions(formulas: list[str], elements: list[str]) -> Vectors:
    """Atomic fractions: formulas × elements."""
    columns = {element: column for column, element in enumerate(elements)}
    fractions = np.zeros((len(formulas), len(elements)), dtype=np.float32)
    for row, formula in enumerate(formulas):
        for element, fraction in composition_of(formula).items():
            fractions[row, columns[element]] = fraction
    return fractions
