"""Exports with one paper a row: Scopus, OpenAlex and Zotero CSV, and Web of Science's tab-delimited file."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from compsieve.indexer.literature.records import ABSTRACT_NAMES, TITLE_NAMES, Record, record_from
from compsieve.store.errors import InputError

# A review's reference list passes the csv module's default of 131,072 characters a cell.
_LONGEST_CELL = 50_000_000
_TEXT_COLUMNS = {*TITLE_NAMES, *ABSTRACT_NAMES}


@dataclass(frozen=True)
class Header:
    line: int
    """1-based."""
    delimiter: str
    names: list[str]
    """In lower case."""
    quoted: bool


def find_header(head: Sequence[str], *, expected: bool) -> Header | None:
    """The first line that names a title or abstract column. If a table is expected, lacking one is an error."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    for number, line in enumerate(head, 1):
        if ',""title"",' in line.lower():
            raise InputError(
                "a spreadsheet has saved this export with the wrong separator, which split its rows at semicolons "
                "and quoted them again: download it again, and use it without saving it from a spreadsheet"
            )
        for delimiter in "\t,;|":
            names = [name.strip().lower() for name in next(csv.reader([line], delimiter=delimiter), [])]
            found = len(_TEXT_COLUMNS.intersection(names))
            # A line of prose can begin with "Abstract,", so one name alone proves no table.
            if found >= 2 or (found and (expected or names[0] == "pt")):
                # Web of Science quotes nothing, so its titles may begin with a quotation mark.
                return Header(number, delimiter, names, quoted="\tTI\t" not in line)
    if expected and any(map(str.strip, head)):
        raise InputError("no column is named Title or Abstract: export the papers with both, or rename the columns")
    return None


def read_table(lines: Iterable[str], header: Header) -> Iterator[Record]:
    """The papers below the header."""
    rows = csv.reader(
        islice(lines, header.line, None),
        delimiter=header.delimiter,
        quoting=csv.QUOTE_MINIMAL if header.quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    first_text = min(index for index, name in enumerate(header.names) if name in _TEXT_COLUMNS)
    try:
        for row in rows:
            if not any(map(str.strip, row)) or [cell.strip().lower() for cell in row] == header.names:
                continue
            if len(row) <= first_text or any(map(str.strip, row[len(header.names) :])):
                raise csv.Error(f"{len(row)} cells under {len(header.names)} columns")
            yield record_from(dict(zip(header.names, row, strict=False)))
    except csv.Error as error:
        line = header.line + rows.line_num
        raise InputError(f"line {line} is broken ({error}): mend or remove it, or export the papers again") from None
