"""A screen's or a study's part of the report, as plain values for the template."""

import base64
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from compsieve.api import figures
from compsieve.api.figures.scene import is_finished, scene_of
from compsieve.api.figures.style import image
from compsieve.api.figures.subjects import map_if_any
from compsieve.api.inputs.earlier_forms import as_measured_now
from compsieve.api.results.model_comparison import REPLAY_LEGEND, brief_errors, brief_replays, error_verdict
from compsieve.api.results.model_names import without_folder
from compsieve.api.results.predictions import PredictedMap
from compsieve.api.results.printed import cells
from compsieve.api.results.screen import Screen
from compsieve.api.results.study import Study
from compsieve.api.results.track_record import track_record
from compsieve.api.results.trust import trust_in_model
from compsieve.api.stores import Stores
from compsieve.store.workspace.libraries import library_records
from compsieve.store.workspace.studies import Studies

from .best import best_table
from .gallery import map_gallery, model_gallery, screen_gallery
from .picks import front_table, picks_csv, picks_table
from .provenance import map_provenance, screen_provenance, study_provenance
from .sources import sources_of
from .trust import trust, without_mended_readings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OPEN_ROWS, _FOLDED_ROWS, _ATTACHED_ROWS = 24, 300, 5_000
_BEST_ROWS = 10
_COLUMN_INCHES = 6.5
_STUDY_HEADERS = {
    "retained_pct": "Retained (%)",
    "retained_sd": "SD of retained (%)",
    "error_pct": "Error (%)",
    "error_sd": "SD of error (%)",
    "best_error_pct": "Best error (%)",
    "worst_error_pct": "Worst error (%)",
    "chance_error_pct": "Chance (%)",
    "iqr_narrowing_pct": "IQR narrowing (%)",
}


@dataclass(frozen=True)
class Table:
    headers: list[str]
    numeric: list[bool]
    rows: list[tuple[str, ...]]


def table(columns: pa.Table) -> Table:
    numeric = [not pa.types.is_string(kind) for kind in columns.schema.types]
    texts = [
        cells(column) if is_number else column.fill_null("").to_pylist()  # `cells` would cut a long text short
        for column, is_number in zip(columns.columns, numeric, strict=True)
    ]
    return Table(columns.column_names, numeric, list(zip(*texts, strict=True)))


def rounded(columns: pa.Table) -> pa.Table:
    """With one decimal in the errors and other percentages. Not for users' own columns, whose values may be tiny."""
    return pa.table(
        {
            header: [value and round(value, 1) for value in column.to_pylist()] if header.endswith("(%)") else column
            for header, column in zip(columns.column_names, columns.columns, strict=True)
        }
    )


def of_screen(stores: Stores, screen: Screen, presented: Collection[str]) -> dict[str, Any]:
    """`presented` holds the names of the libraries that the report may name."""
    stored = as_measured_now(stores.project, screen.record.library)
    metrics = filter(None, {screen.metric, *(fit.metric for fit in screen.fits)})
    records = {metric: track_record(stores.project, stored, metric) for metric in metrics}
    drawn = _screen_figures(stores, screen)
    embedding = replace(screen.record.embedding, model=without_folder(screen.model))
    screen = replace(screen, record=replace(screen.record, embedding=embedding))
    front = front_table(screen, stored.data, _FOLDED_ROWS)
    mended = without_mended_readings(screen, stored.data)
    best = best_table(mended, stored.data, _BEST_ROWS)
    return {
        "screen": screen,
        "is_finished": is_finished(screen),
        "best": table(best) if best else None,
        "trust": trust(mended, records, stored.data),
        "front": table(front) if front else None,
        "picks": table(picks_table(screen, _FOLDED_ROWS)),
        "sources": sources_of(stores, screen, _OPEN_ROWS),
        "open_rows": _OPEN_ROWS,
        "csv": _data_url("text/csv", picks_csv(screen, _ATTACHED_ROWS)),
        "csv_rows": min(screen.selected, _ATTACHED_ROWS),
        "figures": drawn,
        "provenance": screen_provenance(screen, library_records(stores.files), presented),
    }


def of_maps(stores: Stores, libraries: Sequence[str]) -> list[dict[str, Any]]:
    """The libraries that have been predicted, but have no screen."""
    maps = [map_if_any(stores, stores.project.open(library), None) for library in libraries]
    return [_of_map(stores, predicted) for predicted in maps if predicted]


def _of_map(stores: Stores, predicted: PredictedMap) -> dict[str, Any]:
    library = predicted.library
    drawn = map_gallery(scene_of(predicted)) + model_gallery(predicted)
    return {
        "library": library,
        "metric": predicted.fit.metric,
        "trust": trust_in_model(predicted.fit, library, None),
        "figures": [_embedded(*one) for one in drawn],
        "provenance": map_provenance(stores, stores.project.require(library)),
    }


def of_study(stores: Stores, study: Study) -> dict[str, Any]:
    study = study.without_folders()
    return {
        "fronts": _of_fronts(study) if len(study.results) else None,
        "errors": _study_table(brief_errors(study.errors)) if len(study.errors) else None,
        "verdicts": error_verdict(study.errors).splitlines()[:_FOLDED_ROWS] if len(study.errors) else [],
        "replays": _study_table(brief_replays(study.replays)) if len(study.replays) else None,
        "replay_legend": REPLAY_LEGEND,
        "provenance": study_provenance(study, Studies(stores.files).get(study.id), library_records(stores.files)),
    }


def _of_fronts(study: Study) -> dict[str, Any]:
    results = study.brief()
    drawn = [
        (figures.trade_off(study), "A line ties each point to its library's chance. A point at the lower end beat it."),
        (figures.retained_bars(study), "Keeping more makes a small error easier, and saves fewer measurements."),
        (figures.error_heat_map(study), "Darker is worse. The brackets give the error of as many random picks."),
    ]
    return {
        "summaries": _study_table(study.brief(summary=True)),
        "results": _study_table(results),
        "result_count": len(results),
        "figures": [_embedded(*one) for one in drawn],
    }


def _study_table(rows: pa.Table) -> Table:
    headers = [_STUDY_HEADERS.get(name, name.replace("_", " ").capitalize()) for name in rows.column_names]
    return table(rounded(rows.rename_columns(headers)[:_FOLDED_ROWS]))


def _screen_figures(stores: Stores, screen: Screen) -> list[dict[str, Any]]:
    return [_embedded(*one) for one in screen_gallery(stores, screen)]


def _embedded(figure: "Figure", caption: str) -> dict[str, Any]:
    """As an image, in which a browser runs nothing."""
    title = " ".join(figure.get_suptitle().replace(r"\$", "$").split())
    url = _data_url("image/svg+xml", image(figure, "svg"))
    return {"url": url, "title": title, "caption": caption, "wide": figure.get_figwidth() > _COLUMN_INCHES}


def _data_url(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
