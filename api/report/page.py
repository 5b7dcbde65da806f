"""What goes into a report. The limits keep it quick and small, whatever the workspace holds."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa

from compsieve.api.commands.campaign import Campaign, screen_called
from compsieve.api.commands.recorded import recorded
from compsieve.api.commands.study import recorded_study
from compsieve.api.results.model_names import without_folder
from compsieve.api.stores import Stores
from compsieve.api.templates import templates_in
from compsieve.store.arguments import listed
from compsieve.store.errors import LimitError, NotFoundError
from compsieve.store.model.method import Method
from compsieve.store.progress import progress
from compsieve.store.version import VERSION
from compsieve.store.workspace.libraries import library_records
from compsieve.store.workspace.predictions import prediction_records
from compsieve.store.workspace.screens import ScreenRecord, Screens
from compsieve.store.workspace.studies import Studies

from . import sections
from .systems import system_parts

PRESENTED = 6
"""Screens that are presented in full, unless the user names others."""
MAX_NAMED = 100
_LISTED_SCREENS = 200


def page(stores: Stores, screens: Sequence[str] | str | None) -> str:
    """The report's HTML. It may be passed on, so it names no library that it does not present."""
    newest_first = Screens(stores.files).all()[::-1]
    only_predicted = _only_predicted(stores, newest_first)
    asked = list(dict.fromkeys(listed(screens)))
    if len(asked) > MAX_NAMED:
        raise LimitError(f"a report presents at most {MAX_NAMED} screens, not {len(asked):,}: split it")
    named = list(dict.fromkeys(screen_called(stores, name) for name in asked if name not in only_predicted))
    has_study = bool(Studies(stores.files))
    systems = [] if asked else system_parts(stores)
    if not (newest_first or only_predicted or has_study or systems):
        raise NotFoundError(f"there is nothing to report in {stores.files.path}: run `compsieve screen` first")
    if asked:
        maps = sections.of_maps(stores, [name for name in asked if name in only_predicted])
        return _rendered(
            screens=_presented(stores, named), maps=maps, other_libraries=0, study=None, history=None, systems=[]
        )

    latest = _latest_of_each_library(stores, newest_first)
    shown = latest[:PRESENTED]
    libraries = _with_earlier_forms(stores, {screen.library for screen in shown})
    tried = [screen for screen in newest_first if screen.library in libraries]
    return _rendered(
        screens=_presented(stores, [screen.id for screen in shown]),
        maps=sections.of_maps(stores, only_predicted[:PRESENTED]),
        other_libraries=len(latest) - len(shown),
        study=sections.of_study(stores, recorded_study(stores)) if has_study else None,
        history=_history(stores, tried[:_LISTED_SCREENS]) if len(tried) > len(shown) else None,
        recorded=len(tried),
        systems=systems,
    )


def _only_predicted(stores: Stores, screens: list[ScreenRecord]) -> list[str]:
    """The names of the libraries that have predictions but no screen, the latest first."""
    libraries, screened = library_records(stores.files), {screen.library for screen in screens}
    keys = dict.fromkeys(record.library for record in reversed(prediction_records(stores.files)))
    return [libraries[key].name for key in keys if key not in screened and not libraries[key].is_displaced]


def _presented(stores: Stores, keys: list[str]) -> list[dict[str, Any]]:
    screens = [recorded(stores, key) for key in keys]
    libraries = {screen.library for screen in screens}
    parts = []
    with progress(len(screens), "drawing", "screens") as bar:
        for screen in screens:
            parts.append(sections.of_screen(stores, screen, libraries))
            bar.update()
    return parts


def _rendered(**parts: Any) -> str:
    environment = templates_in(Path(__file__).parent)
    written = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    return environment.get_template("report.html").render(version=VERSION, written=written, **parts)


def _latest_of_each_library(stores: Stores, newest_first: list[ScreenRecord]) -> list[ScreenRecord]:
    """Each library's latest screen. Displaced data is no guide to what to measure, unless it is all there is."""
    libraries = library_records(stores.files)
    latest: dict[str, ScreenRecord] = {}
    for screen in newest_first:
        latest.setdefault(screen.library, screen)
    current = [screen for screen in latest.values() if not libraries[screen.library].is_displaced]
    return current or list(latest.values())


def _with_earlier_forms(stores: Stores, keys: set[str]) -> set[str]:
    """These libraries, and the forms that their batches were chosen from before their files were edited."""
    libraries = library_records(stores.files)
    return keys.union(*(Campaign(stores, libraries[key].name).earlier_forms for key in keys))


def _history(stores: Stores, screens: list[ScreenRecord]) -> sections.Table:
    """A line for each screen, without the columns that are empty for all."""
    libraries = library_records(stores.files)
    evaluations = Screens(stores.files).evaluations()
    rows: list[dict[str, Any]] = []
    for screen in screens:
        evaluation = evaluations.get(screen.id)
        rows.append(
            {
                "Library": libraries[screen.library].name,
                "Method": screen.method,
                "Model": f"{without_folder(screen.embedding.model)}, {screen.embedding.mode}",
                "Concepts": " + ".join(screen.concepts) if screen.method is Method.FRONTS else "",
                "For": screen.parameters.phrase or "",
                "Selected": screen.selected,
                "Candidates": screen.candidates,
                "Metric": evaluation.metric if evaluation else screen.parameters.metric,
                "Error (%)": evaluation and evaluation.error_pct,
                "Chance (%)": evaluation and evaluation.chance_error_pct,
                "Screen": screen.id,
            }
        )
    filled = [header for header in rows[0] if any(row[header] not in (None, "") for row in rows)]
    return sections.table(sections.rounded(pa.Table.from_pylist(rows).select(filled)))
