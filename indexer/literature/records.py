"""A paper as training sees it, whichever service or export it came from, and when two records are one paper."""

import hashlib
import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass

# What the sources call each field, in lower case. The first that holds something wins.
TITLE_NAMES = ("title", "titles", "article title", "document title", "ti", "t1", "dc:title", "display_name")
ABSTRACT_NAMES = ("abstract", "abstract note", "ab", "n2", "dc:description", "summary", "text")
_ID_NAMES = ("doi", "do", "di", "prism:doi", "eid", "ut", "id")
_YEAR_NAMES = ("year", "publication_year", "publication year", "py", "prism:coverdate", "published")

_PLACEHOLDER = re.compile(r"\W*+((?i:no (abstract|title)( is)?( available)?|abstract not available|n/a)|NA|nan)?\W*+")
_WORLDWIDE_ID = re.compile(r"\b10\.\d{4,}/\S+|\barxiv:\S+", re.I)
_NOT_WORDING = re.compile(r"</?[a-z][^<>]*>|\\[a-z]+|&[a-z]+;|[\W_]")
# Different papers share titles such as "High-entropy alloys", but hardly one with this many letters.
_DISTINCTIVE_TITLE_LETTERS = 40


@dataclass(frozen=True)
class Record:
    """One paper. What its source lacks is an empty string, or None for the year."""

    title: str
    abstract: str
    id: str = ""
    """The DOI, or else the source's own identifier."""
    year: int | None = None

    @property
    def text(self) -> str:
        """Title and abstract as consecutive sentences."""
        stop = "." if self.title and self.abstract and self.title[-1] not in ".?!" else ""
        return f"{self.title}{stop} {self.abstract}".strip()


def record_from(fields: Mapping[str, object]) -> Record:
    """The paper that these fields describe, under any source's names for them."""
    named = {name.strip().lower(): value for name, value in fields.items()}
    identifier = _first(named, _ID_NAMES)
    worldwide = _WORLDWIDE_ID.search(identifier)
    year = re.match(r"\d{4}", _first(named, _YEAR_NAMES))
    return Record(
        _first(named, TITLE_NAMES),
        _first(named, ABSTRACT_NAMES),
        worldwide[0] if worldwide else identifier,
        int(year[0]) if year else None,
    )


def _first(fields: Mapping[str, object], names: Iterable[str]) -> str:
    """The first of these fields that holds more than a placeholder, with single spaces."""
    for value in filter(None, map(fields.get, names)):
        text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
        if _PLACEHOLDER.fullmatch(text):
            continue
        if text.isprintable() and "  " not in text:
            return text.strip()
        # JSON can spell half a surrogate pair, which nothing downstream could write.
        return " ".join(text.encode(errors="ignore").decode().split())
    return ""


class SeenPapers:
    """The papers met so far, in a temporary database that spills to disk, so memory stays flat."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("CREATE TABLE marks (mark BLOB PRIMARY KEY) WITHOUT ROWID")

    def is_new(self, record: Record) -> bool:
        """Note the paper, and tell whether no earlier record had its DOI, its long title or its whole text."""
        title = _wording(record.title)
        marks = [title if len(title) >= _DISTINCTIVE_TITLE_LETTERS else title + _wording(record.abstract)]
        if _WORLDWIDE_ID.fullmatch(record.id):
            marks.append(record.id.lower())
        digests = [(hashlib.blake2b(mark.encode(), digest_size=16).digest(),) for mark in marks]
        return self._database.executemany("INSERT OR IGNORE INTO marks VALUES (?)", digests).rowcount == len(marks)

    def close(self) -> None:
        self._database.close()


def _wording(text: str) -> str:
    """Letters and digits alone, so that CO<sub>2</sub>, CO$_2$ and CO₂ agree."""
    return _NOT_WORDING.sub("", unicodedata.normalize("NFKD", text).lower())


def distinct(records: Iterable[Record]) -> Iterator[Record]:
    """Each paper once. Bare titles wait until the end, in case another record brings their abstract."""
    with closing(SeenPapers()) as seen, closing(sqlite3.connect("", check_same_thread=False)) as waiting:
        waiting.execute("CREATE TABLE titles (title, abstract, id, year)")
        for record in records:
            if record.abstract:
                if seen.is_new(record):
                    yield record
            elif record.title:
                waiting.execute("INSERT INTO titles VALUES (:title, :abstract, :id, :year)", vars(record))
        yield from filter(seen.is_new, (Record(*row) for row in waiting.execute("SELECT * FROM titles")))
