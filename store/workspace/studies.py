"""Recorded studies. Each has a part for every library that it covers."""

from dataclasses import dataclass

import pyarrow as pa

from compsieve.store.errors import NotFoundError
from compsieve.store.keys import short_key
from compsieve.store.version import VERSION

from .history import by_recency, make_latest
from .manifest import WorkspaceFiles
from .recording import Item


@dataclass(frozen=True)
class StudyRecord:
    id: str
    libraries: tuple[str, ...]
    """Their keys."""
    chance_curves: list[list[float]]
    created: str
    version: str


class Studies:
    def __init__(self, files: WorkspaceFiles) -> None:
        self._files = files

    def __bool__(self) -> bool:
        return bool(self._files.manifest()["studies"])

    def get(self, study: str | None = None) -> StudyRecord:
        """The study with this id, or else the one asked for last."""
        entries = list(by_recency(self._files, self._files.manifest()["studies"]).values())
        if study is None and not entries:
            raise NotFoundError("this workspace has no study: run `compsieve study` first")
        study = study or str(entries[-1]["study"])
        parts = [entry for entry in entries if entry["study"] == study]
        if not parts:
            raise NotFoundError(f'there is no study "{study}"; the SQL view `studies` lists them')
        return StudyRecord(
            id=study,
            libraries=tuple(part["library"] for part in parts),
            chance_curves=[curve for part in parts for curve in part["chance_curves"] if curve],
            created=parts[0]["created"],
            version=parts[0]["version"],
        )

    def make_latest(self, part: Item) -> None:
        """Note that this part, which may have been recorded long ago, was asked for now."""
        make_latest(self._files, self._files.manifest(), [(part.section, part.key)])


def study_item(study: str, library: str, results: pa.Table, chance_curves: list[list[float] | None]) -> Item:
    """One library's part of a study, ready to be recorded."""
    entry = {"study": study, "library": library, "chance_curves": chance_curves, "version": VERSION}
    return Item("studies", short_key(study, library), entry, results)
