"""What scikit-learn hands to a transformer, as compositions. A table's columns are chosen once, in fitting."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from compsieve.api.notes import warn
from compsieve.store.errors import InputError
from compsieve.store.model.mixtures import Mixtures
from compsieve.store.reading import ReadOptions
from compsieve.store.reading.formats.records import as_formula
from compsieve.store.reading.mixtures import read_items, read_mixtures
from compsieve.store.wording import listing, option

Samples: TypeAlias = list[Any] | pd.DataFrame

_JUDGED_BY = 5000  # rows that show which columns hold the compositions


@dataclass(frozen=True)
class Layout:
    """How to read samples, so that a row is read alike whichever rows come with it."""

    options: ReadOptions
    """For a table, they name its column of formulas or its element columns."""
    blank_is_absent: bool = False
    """Whether an element's empty cell means none of it, as in a DataFrame that was made from dicts."""


def as_samples(given: Any) -> Samples:
    """A table as a DataFrame with text headers and no index, and anything else as a list of its items."""
    if hasattr(given, "columns"):
        frame = given if isinstance(given, pd.DataFrame) else pa.table(given).to_pandas()
        return frame.reset_index(drop=True).rename(columns=str)
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable) or hasattr(given, "toarray"):
        raise InputError(f"give a list or a column of compositions, or a DataFrame, not one {type(given).__name__}")
    items = given.tolist() if hasattr(given, "tolist") else list(given)
    if not items or not isinstance(items[0], list | tuple | np.ndarray):
        return items
    if not all(isinstance(item, list | tuple | np.ndarray) and len(item) == 1 for item in items):
        raise InputError("an array of several columns does not say which elements they are: give a DataFrame")
    return [item[0] for item in items]


def layout_of(samples: Samples, options: ReadOptions) -> Layout:
    if not isinstance(samples, pd.DataFrame) or not len(samples):
        return Layout(options)
    frame = samples[:_JUDGED_BY]
    options = _with_columns(frame, options)
    has_blank = frame.filter(options.elements or []).isna().any(axis=1)
    return Layout(options, bool(has_blank.any() and _every_row(frame, options).has_composition[has_blank].all()))


def _with_columns(frame: pd.DataFrame, options: ReadOptions) -> ReadOptions:
    if options.formula_column or options.elements:
        return options
    objects = [header for header, column in frame.items() if _holds_mappings(column)]
    if len(objects) > 1:
        raise InputError(f"{listing(objects)} all hold compositions: choose one with {option('formula_column')}")
    if objects or (frame.shape[1] == 1 and frame.dtypes.iloc[0].kind not in "iuf"):
        return replace(options, formula_column=(objects or frame.columns)[0])
    reading = read_mixtures(frame, options)
    warn(*reading.warnings)
    if reading.mixtures.formula_column:
        return replace(options, formula_column=reading.mixtures.formula_column)
    return replace(options, elements=reading.element_columns)


def read_samples(samples: Samples, layout: Layout) -> Mixtures:
    options = layout.options
    if not len(samples):
        return read_items([])
    if not isinstance(samples, pd.DataFrame):
        return _read_list(samples, options, "formula")
    options = _with_columns(samples[:_JUDGED_BY], options)
    if layout.blank_is_absent:
        samples = samples.fillna(dict.fromkeys(options.elements or (), 0))
    header = options.formula_column
    if header and header in samples.columns and _holds_mappings(samples[header]):
        return _read_list(samples[header].tolist(), options, header)
    used = [one for one in options.elements or [header] if one in samples.columns]
    is_all = len(used) == len(options.elements or [header])  # if not, the reader finds the others or names them
    return _every_row(samples[used] if is_all else samples, options)


def _read_list(items: list[Any], options: ReadOptions, header: str) -> Mixtures:
    mixtures = read_items(items)
    if not (options.exclude or options.balance or options.weight_percent):
        return mixtures
    formulas = [as_formula(item) if isinstance(item, str | Mapping) else "" for item in items]
    return _every_row(pd.DataFrame({header: formulas}), replace(options, formula_column=header, elements=None))


def _every_row(frame: pd.DataFrame, options: ReadOptions) -> Mixtures:
    """The reader passes over empty rows, but a transformer must give a row for each."""
    numbered = frame.assign(row=np.arange(1, len(frame) + 1)) if "row" not in frame else frame
    mixtures = read_mixtures(numbered, options).mixtures
    return mixtures.at_rows(np.arange(1, len(mixtures) + 1), len(frame))


def _holds_mappings(column: pd.Series) -> bool:
    return column.dtype == object and any(isinstance(cell, Mapping) for cell in column[:_JUDGED_BY])
