"""What every command works on."""

import os

from compsieve.indexer.corpora import Corpora
from compsieve.indexer.registry import Models
from compsieve.store.cache.vectors import VectorCache
from compsieve.store.workspace import WorkspaceFiles
from compsieve.store.workspace.project import Project

from .sql.connections import Connections


class Stores:
    """One project's workspace, and the cache of vectors and models that all projects share."""

    def __init__(self, path: str | os.PathLike[str] | None = None, cache: str | os.PathLike[str] | None = None) -> None:
        self.files = WorkspaceFiles(path)
        self.project = Project(self.files)
        self.cache = VectorCache(cache)
        self.catalogue = Models(self.cache)
        self.corpora = Corpora(self.catalogue)
        self.connections = Connections(self.files, self.cache)

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        """Pickled as its two locations, which another process opens for itself."""
        return type(self), (str(self.files.path), self.cache.folder.uri)
