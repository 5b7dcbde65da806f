"""The report's part on which systems to make."""

from typing import Any

from compsieve.api.results.systems import systems_summary
from compsieve.api.stores import Stores
from compsieve.store.workspace.libraries import library_records
from compsieve.store.workspace.system_batches import latest_system_batches

from . import sections

_PALETTES, _SYSTEMS = 6, 100
_HEADERS = ["Rank", "System", "Expected best", "Aim (at.%)", "Region", "Why"]


def system_parts(stores: Stores) -> list[dict[str, Any]]:
    """The latest choice for each of the palettes that were used last."""
    libraries = library_records(stores.files)
    return [
        {
            "palette": "-".join(libraries[record.library].elements),
            "summary": systems_summary(record.basis, len(record.systems)),
            "systems": sections.table(record.systems[:_SYSTEMS].rename_columns(_HEADERS)),
        }
        for record in latest_system_batches(stores.files)[:_PALETTES]
    ]
