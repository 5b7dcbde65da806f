"""The Python API. The command line and the HTTP service do all their work through it."""

from .commands import add as keeping
from .commands import cache as upkeep
from .commands import descriptors as describing
from .commands import export as exporting
from .commands import index as indexing
from .commands import models as modelling
from .commands import nearest as nearby
from .commands import recorded as history
from .commands import screen as screening
from .commands import sql as querying
from .commands import study as studying
from .commands import suggest as suggesting
from .commands.similar import similar
from .inputs import joining
from .report import report
from .stores import Stores


class Workspace(Stores):
    """One project's libraries and screens, with the vector cache that all projects share.

    `path` defaults to $COMPSIEVE_WORKSPACE or ./compsieve-data, and `cache` to $COMPSIEVE_CACHE or the user's data
    folder. Opening creates nothing and locks nothing, so notebooks, commands and a server can all work at once.
    """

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
