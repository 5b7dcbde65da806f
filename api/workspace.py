"""The Python API: each command as a method. The command line and the HTTP service run the same commands."""

from .commands.add import add
from .commands.cache import cache_stats, compact, export_cache, import_cache, remove_model, verify
from .commands.descriptors import descriptors
from .commands.embed import embed
from .commands.export import export
from .commands.index import index
from .commands.libraries import libraries, remove_library, remove_screen
from .commands.models import add_model, models, train, update_model
from .commands.nearest import nearest
from .commands.predict import predict
from .commands.recorded import recorded
from .commands.screen import screen
from .commands.similar import similar
from .commands.sql import connect, sql
from .commands.study import study
from .commands.suggest import suggest
from .commands.undo import redo, undo
from .commands.why import why
from .report import report
from .stores import Stores


class Workspace(Stores):
    """One project's libraries and screens, with the vector cache that all projects share.

    `path` defaults to $COMPSIEVE_WORKSPACE or ./compsieve-data, and `cache` to $COMPSIEVE_CACHE or the user's data
    folder. Opening creates nothing and locks nothing, so notebooks, commands and a server can all work at once.
    """

    def __repr__(self) -> str:
        return f"Workspace({str(self.files.path)!r}, cache={self.cache.folder.uri!r})"

    add = add
    undo = undo
    redo = redo
    libraries = libraries
    remove_library = remove_library
    remove_screen = remove_screen

    screen = screen
    suggest = suggest
    predict = predict
    recorded = recorded
    why = why

    descriptors = descriptors
    study = study
    similar = similar
    report = report

    index = index
    embed = embed
    nearest = nearest

    sql = sql
    connect = connect
    export = export

    models = models
    add_model = add_model
    update_model = update_model
    remove_model = remove_model
    train = train

    cache_stats = cache_stats
    verify = verify
    compact = compact
    export_cache = export_cache
    import_cache = import_cache
