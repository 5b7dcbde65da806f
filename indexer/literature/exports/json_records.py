"""Papers in JSON: one a line, a list of them, or a saved reply of OpenAlex or Scopus."""

import json
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from compsieve.indexer.literature.records import ABSTRACT_NAMES, TITLE_NAMES, Record
from compsieve.indexer.literature.services import openalex, scopus
from compsieve.store.errors import InputError

logger = logging.getLogger("compsieve")

_TEXT_KEYS = {*TITLE_NAMES, *ABSTRACT_NAMES, "abstract_inverted_index"}


def read_json(lines: Iterable[str], start: str, path: Path) -> Iterator[Record]:
    """The papers of a file that begins with `start`."""
    one_a_line = start.partition("\n")[0].rstrip().endswith("}") and not start.startswith("[")
    for number, text in enumerate(lines if one_a_line else ["".join(lines)], 1):
        if not text.strip():
            continue
        try:
            yield from _papers(json.loads(text))
        except json.JSONDecodeError as error:
            line = number if one_a_line else error.lineno
            if number == 1 or text.endswith("\n"):
                raise InputError(f"line {line} is not valid JSON ({error.msg}): mend or remove it") from None
            logger.warning("%s: line %d is cut off, as after an interrupted fetch, and is left out", path, line)
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
            raise InputError(f'line {number} holds no paper: each needs a "title" or an "abstract"') from None


def _papers(value: object) -> Iterator[Record]:
    match value:
        case {"search-results": dict() as results}:
            yield from scopus.read_entries(results)
        case {"results": list() as papers} | (list() as papers):
            for paper in papers:
                yield from _papers(paper)
        case dict() if any(key.strip().lower() in _TEXT_KEYS for key in value):
            yield openalex.read_work(value)
        case _:
            raise TypeError
