"""Looking after the cache and the workspace, and handing a cache to a colleague."""

from .archive_export import Exported, export_cache
from .archive_import import Imported, import_cache
from .removal import remove_model
from .repair import Damage, verify
from .space import Cached, cache_stats, compact

__all__ = [
    "Cached",
    "Damage",
    "Exported",
    "Imported",
    "cache_stats",
    "compact",
    "export_cache",
    "import_cache",
    "remove_model",
    "verify",
]
