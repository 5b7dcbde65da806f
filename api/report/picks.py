"""A screen's selected samples, as the report lists them and as its CSV file holds them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from compsieve.api.figures.geometry import wafer_column
from compsieve.api.figures.scene import outcome_metrics, scene_of
from compsieve.api.figures.style import with_unit
from compsieve.api.results.printed import cells as printed_cells
from compsieve.api.results.sample_columns import with_bounds
from compsieve.api.results.screen import Screen
from compsieve.api.results.spreadsheets import csv_file
from compsieve.api.results.tables import Columns, columns_of, table_of
from compsieve.store.model.composition import Floats, Ints
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.model.readings import BOUND_SIGNS
from compsieve.store.model.trade_offs import Role, TradeOffs

_ELEMENT_COLUMNS = 8  # with more, the compositions go into one column
_PERCENTAGES = {"confidence": "Confidence (%)", "chance_within": "Within limits (%)"}
_TEXTS = {"front": "Front", "reason": "Why"}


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
    selection = screen.selection
    positions = selection.positions[:most]
    samples = selection.samples.take(positions)
    picks = columns_of(selection.picks[:most])

    columns: Columns = [(name.capitalize(), picks[name]) for name in ("rank", "row") if name in picks]
    for name in _places(selection.samples):
        columns.append((with_unit(name, samples.units.get(name)), samples.columns[name]))
    columns += _compositions(samples, scene_of(screen).elements_present)
    if selection.trade_offs:
        if screen.is_outdated:
            columns += [column for fit in screen.fits for column in _values(samples, {}, fit.metric)]
        columns += _forecasts(selection.trade_offs, most)
    else:
        for metric in outcome_metrics(screen) or [screen.metric or ""]:
            columns += _values(samples, picks, metric)
    if selection.literature is not None:
        scores = selection.literature["literature_score"].to_numpy()[positions]
        columns.append(("Literature score", np.round(scores, 2)))
    for name, header in _PERCENTAGES.items():
        if name in picks and not picks[name].null_count:
            columns.append((header, np.rint(100 * picks[name].to_numpy()).astype(np.int64)))
    columns += [(header, picks[name]) for name, header in _TEXTS.items() if name in picks]
    return table_of(columns)


def front_table(screen: Screen, library: Library | Grid, most: int) -> pa.Table | None:
    """The library's samples on the measured front that a batch for several objectives started from, if any."""
    trade_offs = screen.selection.trade_offs
    if not trade_offs or len(screen.objectives) < 2 or not isinstance(library, Library):
        return None
    part = trade_offs.part(Role.MEASURED, trade_offs.metrics[0])
    on_front = np.flatnonzero(trade_offs.on_front(Role.MEASURED))
    if not len(on_front) or part["row"].take(on_front).null_count:
        return None
    points = on_front[np.argsort(part["value"].to_numpy()[on_front], kind="stable")][:most]
    samples = library.take(np.searchsorted(library.rows, part["row"].take(points).to_numpy()))
    columns = sample_columns(samples, library)
    for metric in trade_offs.metrics:
        values = trade_offs.part(Role.MEASURED, metric)["value"].take(points)
        signs = [BOUND_SIGNS.get(kind, "") for kind in trade_offs.kinds(metric, library)[points]]
        if any(signs):
            values = pa.chunked_array([[sign + text for sign, text in zip(signs, printed_cells(values), strict=True)]])
        columns.append((with_unit(metric, trade_offs.unit(metric)), values))
    return table_of(columns)


def sample_columns(samples: Library, library: Library) -> Columns:
    """Where some of a library's samples are, and what they are made of."""
    columns: Columns = [("Row", samples.rows)]
    columns += [(with_unit(name, samples.units.get(name)), samples.columns[name]) for name in _places(library)]
    return columns + _compositions(samples, np.flatnonzero(samples.fractions.any(axis=0)))


def _compositions(samples: Library, elements: Ints) -> Columns:
    """The formula as its file writes it, and the at.% of the elements in these columns."""
    columns: Columns = []
    if samples.formula_column:
        columns.append((samples.formula_column, samples.columns[samples.formula_column]))
    percent = np.round(100 * samples.fractions, 10)  # or 35 at.% would be 35.00000000000001
    shares = {samples.elements[column]: percent[:, column] for column in elements}
    if len(shares) > _ELEMENT_COLUMNS:
        return [*columns, ("Composition (at.%)", [_mix(shares, position) for position in range(len(samples))])]
    return columns + [(f"{element} (at.%)", share) for element, share in shares.items()]


def _values(samples: Library, picks: Mapping[str, Any], metric: str) -> Columns:
    """One metric's measured values and its predictions, as far as there are any."""
    label = with_unit(metric, samples.units.get(metric))
    columns: Columns = []
    if metric in samples.columns and len(samples.readings(metric)):
        columns.append((label, outcomes(samples, metric, samples.columns[metric])))
    if "low" in picks:
        columns += [(f"Predicted {label}", picks["predicted"]), ("90% from", picks["low"]), ("90% to", picks["high"])]
    elif "predicted" in picks:  # as format version 1 recorded a batch
        columns += [(f"Predicted {label}", picks["predicted"]), ("± 1 SD", picks["uncertainty"])]
    return columns


def outcomes(samples: Library, metric: str, values: pa.ChunkedArray) -> pa.ChunkedArray:
    """The samples' values. If one has only a bound or a failure, they become text, so that it does not look untried."""
    cells = with_bounds(samples, metric, values)
    failed = samples.readings(metric).failed(len(samples))
    if not failed.any():
        return cells
    texts = zip(failed, printed_cells(cells), strict=True)
    return pa.chunked_array([["failed" if has_failed and not text else text for has_failed, text in texts]])


def _forecasts(trade_offs: TradeOffs, most: int) -> Columns:
    """Each metric's known value, or its prediction with one standard deviation."""
    columns = []
    for metric in trade_offs.metrics:
        part = trade_offs.part(Role.PICK, metric)[:most]
        label = with_unit(metric, trade_offs.unit(metric))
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
