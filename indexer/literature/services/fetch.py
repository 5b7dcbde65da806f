"""Fetching a search's papers into a JSON Lines file.

The file is the only state. Each line names its search and the cursor at which to go on after it, so wherever the
file ends, it says how to continue.
"""

import hashlib
import json
import logging
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import BinaryIO

from compsieve.indexer.literature.records import SeenPapers, record_from
from compsieve.store.errors import InputError, ServiceError, StoreError

from . import arxiv, openalex, scopus
from .connection import Connection
from .service import EARLIEST_YEAR, FIRST_PAGE, LATEST_YEAR, Page, RejectedError, Search

logger = logging.getLogger("compsieve")

SERVICES = {"arxiv": arxiv.SERVICE, "openalex": openalex.SERVICE, "scopus": scopus.SERVICE}
_LINE_START = b'{"title": '


@dataclass
class FetchSummary:
    """What one run did."""

    added: int = 0
    skipped: int = 0
    """Results that the file already held, or that have no abstract."""
    papers: int = 0
    """In the file now, from every search."""


def fetch(
    service: str,
    keywords: Sequence[str],
    output: Path,
    *,
    years: tuple[int | None, int | None] = (None, None),
    open_access: bool = False,
    limit: int | None = None,
    url: str | None = None,
) -> FetchSummary:
    """Add the papers that mention any keyword to `output`. `limit` counts this search's papers over all its runs."""
    if service not in SERVICES:
        raise InputError(f'there is no service "{service}": choose {", ".join(SERVICES)}')
    if limit is not None and limit < 1:
        raise InputError(f"the limit must be at least 1, not {limit}")
    search = Search(_phrases(keywords), *_checked(years), open_access)
    label = f"{service}:{hashlib.sha256(json.dumps(astuple(search)).encode()).hexdigest()[:12]}"
    with (
        closing(Connection(SERVICES[service], url)) as connection,
        _opened(output) as file,
        closing(SeenPapers()) as seen,
    ):
        download = _Download(file, label, limit, seen)
        download.read_progress(output)
        try:
            download.run(connection, search)
        except ServiceError as error:
            kept = f"{output} keeps its {download.summary.papers:,} papers, and the same command continues from there"
            raise ServiceError(f"{error}. {kept}" if download.summary.papers else str(error)) from None
    return download.summary


class _Download:
    """One search's progress in the output file."""

    def __init__(self, file: BinaryIO, label: str, limit: int | None, seen: SeenPapers) -> None:
        self._file = file
        self._label = label
        self._limit = limit
        self._seen = seen
        self._cursor = FIRST_PAGE
        self._held = 0
        """How many of the file's papers are this search's."""
        self.summary = FetchSummary()

    def read_progress(self, output: Path) -> None:
        """Learn what the file holds and where this search stopped, and mend a torn last line."""
        self._file.seek(0)
        line = b"\n"
        for number, line in enumerate(self._file, 1):
            if line.isspace():
                continue
            try:
                fields = json.loads(line)
                record = record_from(fields)
            except (ValueError, AttributeError):
                record = None
            if not record and not line.endswith(b"\n") and _LINE_START.startswith(line[: len(_LINE_START)]):
                self._file.truncate(self._file.tell() - len(line))
                return
            if not record or not record.text:
                raise InputError(f"{output}, line {number} is not a paper in JSON Lines: fetch into another file")
            self.summary.papers += 1
            if record.abstract:
                self._seen.is_new(record)
            if fields.get("search") == self._label:
                self._cursor = fields.get("resume", FIRST_PAGE)
                self._held += 1
        if not line.endswith(b"\n"):
            self._file.write(b"\n")

    def run(self, connection: Connection, search: Search) -> None:
        """Fetch and save pages until the results end or the limit is reached."""
        from tqdm import tqdm

        if self._full:
            return
        page = self._first_page(connection, search)
        total = min(page.matches, self._limit or page.matches)
        with tqdm(total=total, initial=self._held, unit=" papers", disable=None) as progress:
            while True:
                self._save(page)
                progress.update(self._held - progress.n)
                if self._full or not page.next or page.next == self._cursor:
                    return
                self._cursor = page.next
                page = connection.page(search, self._cursor)

    @property
    def _full(self) -> bool:
        return self._limit is not None and self._held >= self._limit

    def _first_page(self, connection: Connection, search: Search) -> Page:
        try:
            return connection.page(search, self._cursor)
        except RejectedError as error:
            if self._cursor == FIRST_PAGE:
                raise
            logger.warning("%s; the saved place may have expired, so the search starts again", error)
            self._cursor = FIRST_PAGE
            return connection.page(search, self._cursor)

    def _save(self, page: Page) -> None:
        """Append a page's new papers, up to the limit, and flush them to the disk."""
        lines = []
        for record in page.records:
            if self._full:
                break
            if record.abstract and self._seen.is_new(record):
                lines.append({**asdict(record), "search": self._label, "resume": self._cursor})
                self._held += 1
            else:
                self.summary.skipped += 1
        else:
            # Only a page that was taken whole is not asked for again.
            if lines and page.next:
                lines[-1]["resume"] = page.next
        self._file.write("".join(f"{json.dumps(line)}\n" for line in lines).encode())
        self._file.flush()
        os.fsync(self._file.fileno())
        self.summary.added += len(lines)
        self.summary.papers += len(lines)


@contextmanager
def _opened(output: Path) -> Iterator[BinaryIO]:
    """The file for reading and appending, which no other fetch can open meanwhile."""
    from filelock import FileLock, Timeout

    if output.suffix.lower() != ".jsonl" or (output.exists() and not output.is_file()):
        raise InputError(f"papers are saved as JSON Lines, so {output} must be a file whose name ends in .jsonl")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(output.with_name(f".{output.name}.lock"), timeout=0), output.open("a+b") as file:
            yield file
    except Timeout:
        raise StoreError(f"another fetch is writing to {output}: wait for it, or fetch into another file") from None
    except OSError as error:
        raise StoreError(f"{output} cannot be written: {error.strerror}") from None


def _phrases(keywords: Sequence[str]) -> tuple[str, ...]:
    """Keywords in quotes, with the punctuation that could end a quote or act as a wildcard turned into spaces."""
    if not keywords or isinstance(keywords, str):
        raise InputError("give a list of one or more keywords")
    phrases = set()
    for keyword in keywords:
        words = re.findall(r"\w+(?:[-.']\w+)*", unicodedata.normalize("NFKC", keyword))
        if not words:
            raise InputError(f'the keyword "{keyword}" has no letters or digits')
        phrases.add(f'"{" ".join(words)}"')
    return tuple(sorted(phrases))


def _checked(years: tuple[int | None, int | None]) -> tuple[int | None, int | None]:
    given = [year for year in years if year is not None]
    for year in given:
        if not EARLIEST_YEAR <= year <= LATEST_YEAR:
            raise InputError(f"{year} is not a year between {EARLIEST_YEAR} and {LATEST_YEAR}")
    if given != sorted(given):
        raise InputError(f"the years {given[0]}-{given[1]} run backwards: give the earlier one first")
    return years
