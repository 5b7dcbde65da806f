"""A screen's or a study's part of the report, as plain values for the template."""

import base64
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ...store.manifest import Manifest
from .. import figures
from ..figures.compositions import elements_present
from ..figures.marks import measured
from ..figures.style import image, with_unit
from ..result import Screen
from ..study_result import Study
from ..tables import cells, csv_chunks, distinct_names
from .provenance import screen_provenance, study_provenance
from .trust import trust

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OPEN_ROWS, _FOLDED_ROWS, _ATTACHED_ROWS = 24, 300, 5_000
_ELEMENT_COLUMNS = 8  # with more, the compositions go into one column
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
    """Percentages, which a header marks as such, get one decimal."""
    texts = [
        ["" if value is None else f"{value:.1f}" for value in column.to_pylist()]
        if header.endswith(("(%)", "(at.%)")) and pa.types.is_floating(column.type)
        else cells(column)
        for header, column in zip(columns.column_names, columns.columns, strict=True)
    ]
    numeric = [not pa.types.is_string(kind) for kind in columns.schema.types]
    return Table(columns.column_names, numeric, list(zip(*texts, strict=True)))


def of_screen(screen: Screen, manifest: Manifest) -> dict[str, Any]:
    attached = "".join(csv_chunks(screen.to_arrow()[:_ATTACHED_ROWS])).encode()
    return {
        "screen": screen,
        "trust": trust(screen, manifest["screens"][screen.id]),
        "picks": table(_picks(screen)),
        "open_rows": _OPEN_ROWS,
        "csv": _data_url("text/csv", attached),
        "csv_rows": min(screen.selected, _ATTACHED_ROWS),
        "figures": _screen_figures(screen),
        "provenance": screen_provenance(screen, manifest),
    }


def of_study(study: Study, manifest: Manifest) -> dict[str, Any]:
    summaries, results = (
        rows.rename_columns(
            [_STUDY_HEADERS.get(name, name.replace("_", " ").capitalize()) for name in rows.column_names]
        )
        for rows in (study.brief(summary=True), study.brief())
    )
    drawn = [
        (figures.trade_off(study), "A point below its library's curve beat random picks."),
        (figures.retained_bars(study), "Keeping more makes a small error easier, and saves fewer measurements."),
        (figures.error_heat_map(study), "Darker is worse. The brackets give the error of as many random picks."),
    ]
    return {
        "id": study.id,
        "summaries": table(summaries[:_FOLDED_ROWS]),
        "results": table(results[:_FOLDED_ROWS]),
        "result_count": len(results),
        "figures": [_embedded(*one) for one in drawn],
        "provenance": study_provenance(study, manifest),
    }


def _picks(screen: Screen) -> pa.Table:
    """Where each pick is, what it is made of, and what the method and the measurements say about it."""
    picks = screen.selection.picks[:_FOLDED_ROWS]
    samples = screen.selection.samples.take(screen.selection.positions[:_FOLDED_ROWS])
    said = dict(zip(picks.column_names, picks.columns, strict=True))

    columns = [(name.capitalize(), said[name]) for name in ("rank", "row") if name in said]
    places = [name for name in (samples.id_column, *(samples.position or ())) if name]
    columns += [(with_unit(name, samples.units.get(name)), samples.columns[name]) for name in places]
    shares = {samples.elements[column]: 100 * samples.fractions[:, column] for column in elements_present(screen)}
    if len(shares) <= _ELEMENT_COLUMNS:
        columns += [(f"{element} (at.%)", share) for element, share in shares.items()]
    else:
        mixes = [", ".join(f"{e} {x[at]:.1f}" for e, x in shares.items() if x[at]) for at in range(len(samples))]
        columns.append(("Composition (at.%)", mixes))
    metric = screen.metric or ""
    label = with_unit(metric, samples.units.get(metric))
    if metric in samples.columns and np.isfinite(samples.values(metric)).any():
        columns.append((label, samples.columns[metric]))
    if "predicted" in said:
        columns.append((f"Predicted {label}", said["predicted"]))
        columns.append(("± 1 SD", said["uncertainty"]))
    if "confidence" in said:
        columns.append(("Confidence (%)", np.rint(100 * said["confidence"].to_numpy()).astype(np.int64)))
    columns += [(header, said[name]) for name, header in (("front", "Front"), ("reason", "Why")) if name in said]
    return pa.table([column for _, column in columns], names=distinct_names([header for header, _ in columns]))


def _screen_figures(screen: Screen) -> list[dict[str, Any]]:
    elements, drawn = len(elements_present(screen)), []
    if screen.evaluation:
        drawn.append((figures.against_chance(screen), "Below the dashed line is better than random picks."))
    if "predicted" in screen.selection.picks.column_names:
        drawn.append((figures.predictions(screen), "A long bar marks a sample that is picked to explore."))
    if screen.selection.samples.position:
        drawn.append((figures.wafer_map(screen), "Where the selected samples lie."))
    caption = "What the selected samples are made of."
    if elements > 3:
        caption += " Each element pulls a sample towards its corner, so unlike samples can coincide."
    drawn.append((figures.composition_plot(screen), caption))
    if elements > 3 and measured(screen) is not None:
        drawn.append((figures.element_trends(screen), "The samples against each element's share."))
    fronts = " The two fronts are its opposite edges." * (screen.method == "fronts")
    drawn.append((figures.concept_plane(screen), f"How the text model places each composition.{fronts}"))
    return [_embedded(*one) for one in drawn]


def _embedded(figure: "Figure", caption: str) -> dict[str, Any]:
    """As an image, in which a browser runs nothing."""
    title = " ".join(figure.get_suptitle().replace(r"\$", "$").split())
    url = _data_url("image/svg+xml", image(figure, "svg"))
    return {"url": url, "title": title, "caption": caption, "wide": figure.get_figwidth() > _COLUMN_INCHES}


def _data_url(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
