"""The indexes of papers that a cache offers: the bundled one, and one for each model that was trained with it."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Any, TextIO

from compsieve.store.cache.model_record import ModelRecord
from compsieve.store.errors import InputError, NotFoundError

from .literature.mentions.index import LiteratureIndex, bundled_index
from .literature.records import Record
from .registry import DEFAULT_MODEL, Models, check_new_name


class Corpora:
    """A corpus has the name of the model that was trained on it."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._cache = models.cache
        self._latest: dict[str, LiteratureIndex] = {}  # holds one index at most

    def names(self) -> list[str]:
        """The bundled one, and then the user's own."""
        own = [record.name for record in self._cache.models() if record.name != DEFAULT_MODEL]
        return [DEFAULT_MODEL, *filter(self.has, own)]

    def has(self, name: str) -> bool:
        return name == DEFAULT_MODEL or self._checksum(name) is not None

    def open(self, name: str) -> LiteratureIndex:
        """The index of that name. A name is never taken for a path or a hub id."""
        if name == DEFAULT_MODEL:
            return bundled_index()
        record = self._cache.model(name)
        checksum = self._checksum(name)
        if record is None:
            raise NotFoundError(f'there is no model "{name}"; those with papers are {", ".join(self.names())}')
        if checksum is None:
            raise InputError(
                f"{name} has no index of papers, which `compsieve train` builds; those with one are "
                f"{', '.join(self.names())}"
            )
        key = record.fingerprint + checksum
        index = self._latest.get(key)
        if index is None:
            vectors = self._models.resolve(name).word_vectors()
            index = LiteratureIndex(self._cache.indexes.local_path(record), vectors)
            self._latest = {key: index}
        return index

    def train(self, name: str, papers: Iterable[Record], **settings: Any) -> ModelRecord:
        """Train word vectors on the papers and index them, and keep both in the cache. They are read only once."""
        from .literature.mentions.build import build_index
        from .literature.training.train import train

        check_new_name(name)
        with (
            tempfile.TemporaryDirectory(prefix="compsieve-") as folder,
            Path(folder, "papers.jsonl").open("w+", encoding="utf-8") as spool,
        ):
            vectors = train(_spooled_texts(papers, spool), **settings)
            spool.seek(0)
            index = Path(folder, "index.zip")
            build_index((Record(*json.loads(line)) for line in spool), vectors, index)
            return self._models.add_trained(name, vectors, index)

    def _checksum(self, name: str) -> str | None:
        record = self._cache.model(name)
        return self._cache.indexes.checksum(record) if record else None


def _spooled_texts(papers: Iterable[Record], spool: TextIO) -> Iterator[str]:
    """Each paper's text. The whole paper is written to `spool` meanwhile, to be read a second time."""
    for paper in papers:
        spool.write(json.dumps(astuple(paper)) + "\n")
        yield paper.text
