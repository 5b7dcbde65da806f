"""What goes into a report. The limits keep it quick and small, whatever the workspace holds."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from compsieve.api.commands.recorded import recorded
from compsieve.api.figures.names import without_folder
from compsieve.api.inputs.latest import latest_screen
from compsieve.api.results.study import recorded_study
from compsieve.store.arguments import listed
from compsieve.store.errors import LimitError, NotFoundError
from compsieve.store.progress import progress
from compsieve.store.version import VERSION
from compsieve.store.workspace.history import by_recency
from compsieve.store.workspace.manifest import Entry, Manifest
from compsieve.store.workspace.stored import is_displaced

from . import sections

if TYPE_CHECKING:
    from compsieve.api.workspace import Workspace

PRESENTED = 6
"""Screens that are presented in full, unless the user names others."""
MAX_NAMED = 100
_LISTED_SCREENS = 200


def page(workspace: "Workspace", screens: Sequence[str] | str | None) -> str:
    """The report's HTML. It may be passed on, so it names no library that it does not present."""
    manifest = workspace.files.manifest()
    named = list(dict.fromkeys(latest_screen(workspace, name) for name in listed(screens)))
    if len(named) > MAX_NAMED:
        raise LimitError(f"a report presents at most {MAX_NAMED} screens, not {len(named):,}: split it")
    if not manifest["screens"] and not manifest["studies"]:
        raise NotFoundError(f"there is nothing to report in {workspace.files.path}: run `compsieve screen` first")
    if named:
        return _rendered(screens=_presented(workspace, named), other_libraries=0, study=None, history=None)

    newest_first = dict(reversed(by_recency(workspace.files, manifest["screens"]).items()))
    latest = _latest_of_each_library(manifest, newest_first)
    keys = latest[:PRESENTED]
    libraries = {newest_first[key]["library"] for key in keys}
    tried = [key for key, entry in newest_first.items() if entry["library"] in libraries]
    return _rendered(
        screens=_presented(workspace, keys),
        other_libraries=len(latest) - len(keys),
        study=sections.of_study(recorded_study(workspace), manifest) if manifest["studies"] else None,
        history=_history(workspace, tried[:_LISTED_SCREENS]) if len(tried) > len(keys) else None,
        recorded=len(tried),
    )


def _presented(workspace: "Workspace", keys: list[str]) -> list[dict[str, Any]]:
    screens = [recorded(workspace, key) for key in keys]
    libraries = {screen.library for screen in screens}
    parts = []
    with progress(len(screens), "drawing", "screens") as bar:
        for screen in screens:
            parts.append(sections.of_screen(workspace.project, screen, libraries))
            bar.update()
    return parts


def _rendered(**parts: Any) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    written = f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC"
    return environment.get_template("report.html").render(version=VERSION, written=written, **parts)


def _latest_of_each_library(manifest: Manifest, screens: dict[str, Entry]) -> list[str]:
    """Data that newer data has displaced is no guide to what to measure, unless it is all there is."""
    latest: dict[str, str] = {}
    for key, entry in screens.items():
        latest.setdefault(entry["library"], key)
    names = {library: manifest["libraries"][library]["name"] for library in latest}
    current = [key for library, key in latest.items() if not is_displaced(library, names[library])]
    return current or list(latest.values())


def _history(workspace: "Workspace", keys: list[str]) -> sections.Table:
    """A line for each screen."""
    manifest = workspace.files.manifest()
    evaluations = {entry["screen"]: entry for entry in by_recency(workspace.files, manifest["evaluations"]).values()}
    rows: list[dict[str, Any]] = []
    for key in keys:
        entry = manifest["screens"][key]
        judged = evaluations.get(key, {})
        rows.append(
            {
                "Library": manifest["libraries"][entry["library"]]["name"],
                "Method": entry["method"],
                "Model": f"{without_folder(entry['model'])}, {entry['mode']}",
                "Concepts": " + ".join(entry["concepts"]),
                "Selected": entry["rows"],
                "Candidates": entry["candidates"],
                "Metric": judged.get("metric") or json.loads(entry["parameters"]).get("metric"),
                "Error (%)": judged.get("error_pct"),
                "Chance (%)": judged.get("chance_error_pct"),
                "Screen": key,
            }
        )
    return sections.table(sections.rounded(pa.Table.from_pylist(rows)))
