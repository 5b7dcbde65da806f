"""The Python API. The command line and the HTTP service do all their work through it."""

import os

from ..indexer.models import Models
from ..query.views import Connections
from ..store.cache import VectorCache
from ..store.manifest import WorkspaceFiles
from ..store.project import Project
from . import (
    describing,
    exporting,
    history,
    indexing,
    joining,
    keeping,
    modelling,
    nearby,
    querying,
    screening,
    studying,
    suggesting,
    upkeep,
)
from .report import report
from .similar import similar


class Workspace:
    """One project's libraries and screens, with the vector cache that all projects share.

    `path` defaults to $COMPSIEVE_WORKSPACE or ./compsieve-data, and `cache` to $COMPSIEVE_CACHE or the user's data
    folder. Opening creates nothing and locks nothing, so notebooks, commands and a server can all work at once.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None, cache: str | os.PathLike[str] | None = None) -> None:
        self.files = WorkspaceFiles(path)
        self.project = Project(self.files)
        self.cache = VectorCache(cache)
        self.catalogue = Models(self.cache)
        self.connections = Connections(self.files, self.cache)

    def __repr__(self) -> str:
        return f"Workspace({str(self.files.path)!r}, cache={self.cache.folder.uri!r})"

    add = keeping.add
    undo = joining.undo
    libraries = keeping.libraries
    remove_library = keeping.remove_library
    remove_screen = keeping.remove_screen

    screen = screening.screen
    suggest = suggesting.suggest
    recorded = history.recorded

    descriptors = describing.descriptors
    study = studying.study
    similar = similar
    report = report

    index = indexing.index
    embed = indexing.embed
    nearest = nearby.nearest

    sql = querying.sql
    connect = querying.connect
    export = exporting.export

    models = modelling.models
    add_model = modelling.add_model
    update_model = modelling.update_model
    remove_model = upkeep.remove_model
    train = modelling.train

    cache_stats = upkeep.cache_stats
    verify = upkeep.verify
    compact = upkeep.compact
    export_cache = upkeep.export_cache
    import_cache = upkeep.import_cache
