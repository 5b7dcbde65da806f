"""Papers from the files that databases and reference managers export. The content decides the format."""

import gzip
import io
import json
import logging
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from compsieve.indexer.literature.records import Record, distinct, record_from
from compsieve.indexer.literature.services import arxiv
from compsieve.store.errors import InputError, NotFoundError

from . import json_records, tables, tagged

logger = logging.getLogger("compsieve")

_HEAD_LINES = 50
_PLAIN_TEXT_SUFFIXES = ("", ".txt", ".text", ".md")
_TABLE_SUFFIXES = (".csv", ".tsv")
_FORMATS = "CSV, RIS, BibTeX, Web of Science text, JSON Lines, or plain text in a .txt file"
# Read as prose, these would pass their authors and addresses off as literature.
_OTHER_EXPORTS = {
    "Scopus's plain text export": r"Scopus\s+EXPORT DATE",
    "a PubMed export": r"PMID- ",
    "an EndNote export": r"%0 ",
    "a web page": r"(?i:<!doctype html|<html)",
}


def read_documents(paths: Sequence[Path]) -> Iterator[str]:
    """Title and abstract of each paper in these files and folders, once for each paper, as a stream."""
    return (record.text for record in read_papers(paths))


def read_papers(paths: Sequence[Path]) -> Iterator[Record]:
    """Each paper in these files and folders once, as a stream."""
    files = [file for path in paths for file in _files(path)]
    return distinct(chain.from_iterable(map(read_records, files)))


def read_records(path: Path) -> Iterator[Record]:
    """Every record of one export, in its order."""
    records = abstracts = 0
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        for record in _parse(_lines(path), suffix, path):
            records += 1
            abstracts += bool(record.abstract)
            yield record
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 or UTF-16 text: save it as UTF-8, in the form of {_FORMATS}") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path} is not a whole gzip file: copy or compress it again") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    if not records:
        logger.warning("%s holds no papers", path)
    elif not abstracts:
        logger.warning("%s holds no abstracts, so only its titles count: export it again with abstracts", path)


def _files(path: Path) -> list[Path]:
    """A file itself, or all the files below a folder that are not hidden."""
    if not path.exists():
        raise NotFoundError(f"{path} does not exist")
    if not path.is_dir():
        return [path]
    visible = (file for file in path.rglob("*") if not any(part[0] == "." for part in file.relative_to(path).parts))
    files = sorted(filter(Path.is_file, visible))
    if not files:
        raise NotFoundError(f"the folder {path} holds no files")
    return files


def _lines(path: Path) -> Iterator[str]:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as raw:
        for line in io.TextIOWrapper(raw, encoding=json.detect_encoding(raw.peek(4))):
            if "\0" in line:
                raise UnicodeError
            # Exports joined with `cat` keep their byte-order marks.
            yield line.lstrip("\ufeff")


def _parse(lines: Iterator[str], suffix: str, path: Path) -> Iterator[Record]:
    """The records in a file's lines, by the format that its first lines show."""
    head = list(islice(lines, _HEAD_LINES))
    lines = chain(head, lines)
    start = "".join(head).lstrip()
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'(\[\s*)?\{\s*"', start):
        return json_records.read_json(lines, start, path)
    if re.match(r"<\?xml|<feed\b", start):
        return iter(arxiv.read_feed("".join(lines).lstrip()).records)
    for layout in (tagged.RIS, tagged.WEB_OF_SCIENCE):
        if layout.opening.search(start):
            return tagged.read_tagged(lines, layout)
    if suffix == ".bib" or tagged.BIBTEX_ENTRY.search(start):
        return tagged.read_bibtex(lines)
    for name, pattern in _OTHER_EXPORTS.items():
        if re.match(pattern, start):
            raise InputError(f"this is {name}, which is not read: export the papers as RIS or CSV")
    if header := tables.find_header(head, expected=suffix in _TABLE_SUFFIXES):
        return tables.read_table(lines, header)
    if suffix in _PLAIN_TEXT_SUFFIXES or not start:
        return (record_from({"text": line}) for line in lines if line.strip())
    raise InputError(f"this is none of the formats that are read: {_FORMATS}")
