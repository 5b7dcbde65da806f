"""A screen's selected samples, as the page lists them and as its CSV file holds them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.api.figures.maps import wafer_column
from compsieve.api.figures.scene import scene_of
from compsieve.api.figures.style import with_unit
from compsieve.api.results.screen import Screen
from compsieve.api.results.spreadsheets import csv_file
from compsieve.api.results.tables import distinct_names
from compsieve.store.model.composition import Floats
from compsieve.store.model.library import Library
from compsieve.store.model.trade_offs import Role, TradeOffs

_ELEMENT_COLUMNS = 8  # with more, the compositions go into one column
_PERCENTAGES = {"confidence": "Confidence (%)", "chance_within": "Within limits (%)"}


def picks_csv(screen: Screen, most: int) -> bytes:
    """As `screen -o` writes it, so that it can come back with measurements.

    The source's other columns stay out, so that a report passes on nothing that its sender cannot see.
    """
    samples = screen.selection.samples
    shown = [*_places(samples), samples.formula_column, *screen.metrics]
    samples = replace(samples, columns={name: column for name, column in samples.columns.items() if name in shown})
    screen = replace(screen, selection=replace(screen.selection, samples=samples))
    return csv_file(screen.to_arrow()[:most])


def picks_table(screen: Screen, most: int) -> pa.Table:
    """Where each pick is, what it is made of, and what the method and the measurements say about it."""
    picks = screen.selection.picks[:most]
    samples = screen.selection.samples.take(screen.selection.positions[:most])
    said = dict(zip(picks.column_names, picks.columns, strict=True))

    columns: list[tuple[str, Any]] = [(name.capitalize(), said[name]) for name in ("rank", "row") if name in said]
    places = _places(screen.selection.samples)
    columns += [(with_unit(name, samples.units.get(name)), samples.columns[name]) for name in places]
    if samples.formula_column:
        columns.append((samples.formula_column, samples.columns[samples.formula_column]))
    percent = np.round(100 * samples.fractions, 10)  # or 35 at.% would be 35.00000000000001
    shares = {samples.elements[column]: percent[:, column] for column in scene_of(screen).elements_present}
    if len(shares) > _ELEMENT_COLUMNS:
        columns.append(("Composition (at.%)", [_mix(shares, position) for position in range(len(samples))]))
    else:
        columns += [(f"{element} (at.%)", share) for element, share in shares.items()]
    metric = screen.metric or ""
    label = with_unit(metric, samples.units.get(metric))
    if metric in samples.columns and np.isfinite(samples.values(metric)).any() and not screen.selection.trade_offs:
        columns.append((label, pa.array(samples.values(metric), from_pandas=True)))
    if screen.selection.trade_offs:
        columns += _forecasts(screen.selection.trade_offs, most)
    elif "low" in said:
        columns += [(f"Predicted {label}", said["predicted"]), ("90% from", said["low"]), ("90% to", said["high"])]
    elif "predicted" in said:  # as format version 1 recorded a batch
        columns += [(f"Predicted {label}", said["predicted"]), ("± 1 SD", said["uncertainty"])]
    if (literature := screen.selection.literature) is not None:
        scores = literature["literature_score"].to_numpy()[screen.selection.positions[:most]]
        columns.append(("Literature score", np.round(scores, 2)))
    for name, header in _PERCENTAGES.items():
        if name in said and not said[name].null_count:
            columns.append((header, np.rint(100 * said[name].to_numpy()).astype(np.int64)))
    columns += [(header, said[name]) for name, header in (("front", "Front"), ("reason", "Why")) if name in said]
    return pa.table([column for _, column in columns], names=distinct_names([header for header, _ in columns]))


def _forecasts(trade_offs: TradeOffs, most: int) -> list[tuple[str, Any]]:
    """Each metric's known value, or its prediction with one standard deviation."""
    columns = []
    for metric in trade_offs.metrics:
        part, label = trade_offs.part(Role.PICK, metric)[:most], with_unit(metric, trade_offs.unit(metric))
        if trade_offs.is_known(metric):
            columns.append((label, part["value"]))
        elif part["value"].null_count < len(part):
            columns += [(f"Predicted {label}", part["value"]), (f"± {label}", part["uncertainty"])]
    return columns


def _places(samples: Library) -> list[str]:
    """The columns that tell where to find a sample, and how it is made."""
    names = [wafer_column(samples), samples.id_column, *(samples.position or ()), *samples.process]
    return [name for name in dict.fromkeys(names) if name]


def _mix(shares: dict[str, Floats], position: int) -> str:
    return ", ".join(f"{element} {share[position]:.3g}" for element, share in shares.items() if share[position])
