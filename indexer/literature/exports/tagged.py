"""Exports that label each field: RIS, Web of Science's plain text, and BibTeX."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from compsieve.indexer.literature.records import Record, record_from
from compsieve.store.errors import InputError

from . import bibtex


@dataclass(frozen=True)
class Layout:
    opening: re.Pattern[str]
    """Finds the start of a record."""
    field: re.Pattern[str]
    """Splits a line into tag and value. Any other line continues the field above it."""


RIS = Layout(re.compile(r"^[^\S\n]*TY\s+[-–]", re.M), re.compile(r"\s*([A-Z][A-Z0-9])\s+[-–](?:\s|$)(.*)"))
WEB_OF_SCIENCE = Layout(re.compile(r"^PT\s[A-Z]\s*$", re.M), re.compile(r"([A-Z][A-Z0-9])(?:\s|$)(.*)"))
BIBTEX_ENTRY = re.compile(r"^[ \t]*@\w+\s*[{(]", re.M)


def read_tagged(lines: Iterable[str], layout: Layout) -> Iterator[Record]:
    """The papers of a RIS or Web of Science file, in which the tag ER ends each record."""
    fields: dict[str, list[str]] = {}
    tag = ""
    opened = 0  # the line at which the record began, or 0 between records
    for number, line in enumerate(lines, 1):
        if layout.opening.match(line):
            if opened:
                break
            fields = {}
            opened = number
        if opened:
            labelled = layout.field.match(line)
            tag, value = labelled.groups() if labelled else (tag, line)
            fields.setdefault(tag, []).append(value)
            if tag == "ER":
                yield record_from(fields)
                opened = 0
    if opened:
        raise InputError(f"the record at line {opened} is cut off before its ER line: remove it, or export it again")


def read_bibtex(lines: Iterable[str]) -> Iterator[Record]:
    """The papers of a BibTeX file. Entries are parsed one by one, so that a broken one can be named."""
    for number, text in _bibtex_entries(lines):
        try:
            entries = list(bibtex.entries(text))
        except ValueError:
            broken = f"the entry at line {number} is broken"
            raise InputError(f"{broken}: check its braces and commas, or remove it") from None
        for fields in entries:
            yield record_from({name: _unprotected(value) for name, value in fields.items()})


def _bibtex_entries(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The text of each entry, with the number of its first line."""
    entry: list[str] = []
    first = 1
    for number, line in enumerate(lines, 1):
        if BIBTEX_ENTRY.match(line):
            yield first, "".join(entry)
            first, entry = number, []
        entry.append(line)
    yield first, "".join(entry)


def _unprotected(value: str) -> str:
    """Without its delimiters, the braces that keep a word's capitals, and the escapes in tags such as <sub>."""
    value = value[1:-1] if value.startswith(("{", '"')) else value
    value = value.replace(r"{\textless}", "<").replace(r"{\textgreater}", ">").replace(r"\_", "_")
    return re.sub(r"(?<![^\s(/>-])(\{)?\{([^{}\\]*)\}(?(1)\})", r"\2", value)
