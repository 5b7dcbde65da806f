"""Papers from the files that databases and reference managers export."""

import gzip
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...store.errors import NotFoundError
from .records import Record, tidy


def read_records(path: Path) -> Iterator[Record]:
    """Every record of one export, in its order."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
        for line in lines:
            fields = json.loads(line)
            yield Record(tidy(fields.get("title")), tidy(fields.get("abstract")))


def read_documents(paths: Sequence[Path]) -> Iterator[str]:
    """The text of each paper in these files and folders."""
    for path in paths:
        if not path.exists():
            raise NotFoundError(f"{path} does not exist")
    files = [file for path in paths for file in (sorted(path.iterdir()) if path.is_dir() else [path])]
    return (record.text for file in files for record in read_records(file) if record.text)
