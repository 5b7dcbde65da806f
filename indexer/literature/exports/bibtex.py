"""The fields of BibTeX entries, as databases write them: keys with spaces, repeated fields and undefined strings.

Strict parsers refuse those, and the one lenient library cannot be installed beside pymatgen.
"""

import re
from collections.abc import Iterator

_OPENING = re.compile(r"@(\w+)\s*([{(])")
_MARK = re.compile(r'\\.|[{}",)]')
_NO_PAPERS = ("comment", "string", "preamble")


def entries(text: str) -> Iterator[dict[str, str]]:
    """Each entry's values by field name, with their delimiters. Raises ValueError for a broken entry."""
    position = 0
    while opening := _OPENING.search(text, position):
        has_fields = opening[1].lower() not in _NO_PAPERS
        closing = "}" if opening[2] == "{" else ")"
        parts, position = _parts(text, opening.end(), closing, heed_quotes=has_fields)
        if has_fields:
            _key, *fields = parts
            yield dict(_named(field) for field in fields if field.strip())


def _named(field: str) -> tuple[str, str]:
    """A field's name and value."""
    name, value = (part.strip() for part in field.split("=", 1))
    if value.startswith("{"):
        _, end = _parts(value, 1, "}", heed_quotes=False)
        if "=" in value[end:]:
            raise ValueError("a comma is missing")
    return name, value


def _parts(text: str, start: int, closing: str, heed_quotes: bool) -> tuple[list[str], int]:
    """An entry's body, cut at the commas that are outside braces and quotes, and the position after its end."""
    parts = []
    depth = 0
    is_quoted = False
    for mark in _MARK.finditer(text, start):
        if mark[0] in (",", closing) and depth == 0 and not is_quoted:
            parts.append(text[start : mark.start()])
            start = mark.end()
            if mark[0] == closing:
                return parts, start
        elif mark[0] in "{}":
            depth += 1 if mark[0] == "{" else -1
        elif mark[0] == '"' and depth == 0 and heed_quotes:
            is_quoted = not is_quoted
    raise ValueError("the entry is never closed")
