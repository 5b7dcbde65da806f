"""What scikit-learn hands to a transformer, as compositions. How a table is read is settled in fitting."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from compsieve.api.notes import warn
from compsieve.store.errors import InputError
from compsieve.store.model.composition import SYMBOLS
from compsieve.store.model.mixtures import Mixtures
from compsieve.store.reading import ReadOptions
from compsieve.store.reading.columns.element_headers import element_header, to_symbol
from compsieve.store.reading.formats.records import as_formula
from compsieve.store.reading.mixtures import MixtureReading, read_items, read_mixtures, short_dicts
from compsieve.store.wording import listing, option

from .sklearn_sums import completing_columns, describe_odd_sums, scatter_of_sums

Samples: TypeAlias = list[Any] | pd.DataFrame

_JUDGED_BY = 5000  # rows that show which columns hold the compositions


@dataclass(frozen=True)
class Layout:
    """How to read samples, so that a row is read alike whichever rows come with it."""

    options: ReadOptions
    """For a table, they name its column of formulas or its element columns."""
    judged: frozenset[str] | None = None
    """The columns that had values to be judged by. None if the user named the columns, or if there was no table."""
    gap_tolerance: float | None = None
    """How far from a whole a row may sum for an element's empty cell to mean none of it. None without such a table."""
    whole: float | None = None
    """100 or 1: what a balance fills the rows up to."""
    scatter: float | None = None
    """How far from a whole the element columns summed. None if they made none, or if a balance made it."""


def as_samples(given: Any, *headers: Sequence[str]) -> Samples:
    """A table as a DataFrame with text headers and no index, and anything else as a list of its items.

    An array of several columns is a table under the first of the `headers` that are as many.
    """
    if hasattr(given, "columns"):
        frame = given if isinstance(given, pd.DataFrame) else pa.table(given).to_pandas()
        return frame.reset_index(drop=True).rename(columns=str)
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable) or hasattr(given, "toarray"):
        raise InputError(f"give a list or a column of compositions, or a DataFrame, not one {type(given).__name__}")
    items = given.tolist() if hasattr(given, "tolist") else list(given)
    if not items or not isinstance(items[0], list | tuple | np.ndarray):
        return items
    widths = {len(item) if isinstance(item, list | tuple | np.ndarray) else -1 for item in items}
    if widths == {1}:
        return [item[0] for item in items]
    for names in headers:
        if widths == {len(names)}:
            return pd.DataFrame(items, columns=list(names))
    raise InputError(
        "an array of several columns does not say which elements they are: "
        f"give a DataFrame, or one symbol for each column in {option('elements')}"
    )


def layout_of(samples: Samples, options: ReadOptions) -> Layout:
    """The layout that these samples show."""
    layout = Layout(options)
    if not len(samples):
        return layout
    may_have_balance = bool(options.balance)
    if isinstance(samples, pd.DataFrame):
        layout = _table_layout(samples, options)
        amounts = samples.filter(layout.options.elements or [])
        may_have_balance |= any(dtype.kind not in "iuf" for dtype in amounts.dtypes)  # a cell may say `bal.`
    if may_have_balance:
        layout = replace(layout, whole=_read(samples, layout).whole)
    columns = list(layout.options.elements or ())
    has_sums = bool(columns) and not options.balance and layout.whole is None
    if has_sums and isinstance(samples, pd.DataFrame) and set(columns) <= set(samples.columns):
        return replace(layout, scatter=scatter_of_sums(samples[columns][:_JUDGED_BY]))
    return layout


def read_samples(samples: Samples, layout: Layout) -> Mixtures:
    """A composition, or the reason for none, for each sample."""
    if not len(samples):
        return read_items([])
    reading = _read(samples, layout)
    if reading.short_rows:
        warn(reading.short_rows)
    return reading.mixtures


def _table_layout(table: pd.DataFrame, given: ReadOptions) -> Layout:
    options = _with_columns(table, given)
    frame = table[:_JUDGED_BY]
    judged = None if options == given else frozenset(frame.columns[_has_value(frame).any()])
    if not options.elements:
        return Layout(options, judged)
    reading = _every_row(frame, options, Layout(options))
    layout = Layout(options, judged, reading.gap_tolerance)
    has_blank = frame.filter(options.elements).isna().any(axis=1).to_numpy()
    if not has_blank.any() or not reading.mixtures.has_composition[has_blank].all():
        return layout
    # Columns that the user did not choose may have made up the whole, and are not looked at from now on.
    are_still_read = _read(frame, layout).mixtures.has_composition[has_blank].all()
    return layout if are_still_read else replace(layout, gap_tolerance=np.inf)


def _with_columns(table: pd.DataFrame, options: ReadOptions) -> ReadOptions:
    """The options with the table's column of formulas or its element columns, unless they name some already."""
    if options.formula_column or options.elements:
        return options
    frame = table[:_JUDGED_BY]
    objects = [header for header, column in frame.items() if _holds_mappings(column)]
    if len(objects) > 1:
        raise InputError(f"{listing(objects)} all hold compositions: choose one with {option('formula_column')}")
    if objects or (frame.shape[1] == 1 and frame.dtypes.iloc[0].kind not in "iuf"):
        return replace(options, formula_column=(objects or frame.columns)[0])
    reading = read_mixtures(frame, options)
    scope = f"In the first {len(frame):,} of {len(table):,} rows of " if len(table) > len(frame) else ""
    warn(*(scope + warning for warning in reading.warnings))
    if reading.mixtures.formula_column:
        return replace(options, formula_column=reading.mixtures.formula_column)
    return replace(options, elements=reading.element_columns)


def _read(samples: Samples, layout: Layout) -> MixtureReading:
    if not isinstance(samples, pd.DataFrame):
        return _read_list(samples, layout, "formula")
    options = _with_columns(samples, layout.options)
    used = list(options.elements or [str(options.formula_column)])
    lacking = [header for header in used if header not in samples.columns]
    if lacking and layout.judged is not None:
        raise InputError(f"the DataFrame lacks {listing(lacking)}, which the embedder was fitted with")
    if lacking:  # the user's names need not be whole headers: the reader finds the columns, or says that it cannot
        return _every_row(samples, options, layout)
    if options.formula_column and _holds_mappings(samples[options.formula_column]):
        return _read_list(samples[options.formula_column].tolist(), layout, options.formula_column)

    frame = samples[used]
    if options.elements:
        further = _further_elements(samples, layout)
        frame = frame.join(samples[further].fillna(0))
        if layout.judged is not None and layout.scatter is not None:
            frame = frame.join(completing_columns(samples, list(frame.columns), layout.scatter))
        options = replace(options, elements=tuple(frame.columns))
    reading = _every_row(frame, options, layout)
    if layout.scatter is None or reading.short_rows or reading.whole:
        return reading
    return replace(reading, short_rows=describe_odd_sums(frame, reading.mixtures.has_composition, layout.scatter))


def _further_elements(frame: pd.DataFrame, layout: Layout) -> list[str]:
    """The element columns that fitting could not judge: those that it never saw, or saw with only zeros and blanks."""
    if layout.judged is None:
        return []
    known = list(layout.options.elements or ())
    unjudged = [header for header in frame.columns if header not in layout.judged and header not in known]
    candidates = [header for header in unjudged if element_header(header)]
    telling = frame[_has_value(frame[candidates]).any(axis=1)]
    if telling.empty:
        return []
    columns = [header for header in frame.columns if header in known or header in candidates]
    reading = read_mixtures(
        telling[columns].reset_index(drop=True), replace(layout.options, elements=None), layout.whole
    )
    return [header for header in candidates if header in reading.element_columns]


def _read_list(items: list[Any], layout: Layout, header: str) -> MixtureReading:
    options = layout.options
    if options.elements and layout.judged is None:  # the user chose them, and not fitting
        options = replace(options, exclude=(*options.exclude, *_elements_not_named(options)))
    if not (options.exclude or options.balance or options.weight_percent):
        mixtures = read_items(items)
        return MixtureReading(mixtures, short_rows=short_dicts(items, mixtures))
    formulas = [as_formula(item) if isinstance(item, str | Mapping) else "" for item in items]
    options = replace(options, formula_column=header, elements=None)
    return _every_row(pd.DataFrame({header: formulas}), options, layout)


def _elements_not_named(options: ReadOptions) -> list[str]:
    """The symbols that are neither the balance nor among the `elements`, which may be headers such as `Ni (at%)`."""
    named = set()
    for name in filter(None, [*(options.elements or ()), options.balance]):
        header = element_header(name)
        named.add(to_symbol(name) or (header.symbol if header else None))
    return [symbol for symbol in SYMBOLS if symbol not in named]


def _every_row(frame: pd.DataFrame, options: ReadOptions, layout: Layout) -> MixtureReading:
    """Read a table into as many rows as it has. The reader alone would pass over the empty ones."""
    numbered = frame.assign(row=np.arange(1, len(frame) + 1)) if "row" not in frame else frame
    reading = read_mixtures(numbered, options, layout.whole, layout.gap_tolerance)
    mixtures = reading.mixtures
    return replace(reading, mixtures=mixtures.at_rows(np.arange(1, len(mixtures) + 1), len(frame)))


def _has_value(frame: pd.DataFrame) -> pd.DataFrame:
    """Where a cell is neither empty nor zero."""
    return frame.notna() & ~frame.isin([0])


def _holds_mappings(column: pd.Series) -> bool:
    return column.dtype == object and any(isinstance(cell, Mapping) for cell in column[:_JUDGED_BY])
