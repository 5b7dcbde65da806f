"""Which of a library's columns are process variables, when nobody says so.

Such a column tells rows of one composition apart, and was chosen rather than measured. Results differ between
replicates too, so there must be a sign of choice: the same few values for each composition, values in the rows that
await their measurement, or a header that names a setting.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from compsieve.store.model.composition import Ints
from compsieve.store.model.library import FAINT, Library, failure_name, repeat_columns
from compsieve.store.model.variables import header_of, written
from compsieve.store.reading.arrays import filled, is_text
from compsieve.store.reading.options import ReadOptions
from compsieve.store.wording import shorten

from .headers import header_words, is_formula, own_headers

_SETTING = re.compile(
    r"\b(?:anneal|calcin|sinter|temper|temp\b|t\b|heat|quench|age?ing|cool|ramp|dwell|hold|time|duration|pressure|"
    r"p\b|ph\b|atmosphere|gas|flow|feed|(?:rf|dc|laser|plasma) power|bias|dose|loading|substrate|support|solvent|"
    r"precursor|electrolyte|process|prepar|synthes|treat|method|route|deposit|sputter|mill|roll|(?:hot|cold) work|test)"
)
_RESULT = re.compile(
    r"thick|rough|grain|size|area|densit|cost|price|hardness|strength|modul|elong|activit|selectiv|yield|conver|"
    r"current|potential|resist|conduct|gap|slope|factor|curie|melt|transition|critical|onset|life|score|error|std"
)
_REMARK = re.compile(
    r"\b(?:note|comment|remark|status|result|qc|check|flag|fail|date|day|operator|user|author|ref|doi|source|paper|"
    r"year|file|path|url|unit|split|fold|set\b|round|trial|rep(?:eat|licate|etition)?\b|run\b|cycle|scan$)"
    r"|^(?:screen|model|mode)$"  # of an export
)
_FEW_LEVELS = 12  # that a column behaves as if it had: 1 / the chance that two rows share a value
_MOSTLY = 0.9
_SAMPLED = 10_000
_LEAST_TOLD_APART = 0.1  # of the rows


def with_process(library: Library, excluded: Sequence[str], options: ReadOptions) -> Library:
    """The library with its process variables, which are then no metrics. `excluded` are ids and the like."""
    marks = {FAINT, *map(failure_name, library.metrics), *own_headers(library.columns)}
    repeats = {name for metric in library.metrics for name in repeat_columns(metric, library.columns)}
    other_roles = {*excluded, *marks, *repeats, *(library.position or ()), library.formula_column}
    rows = _Rows(library)
    named = {header_of(library, name) for name in options.process}
    possible = [
        header
        for header, column in library.columns.items()
        if header not in other_roles and (header in library.metrics or is_text(column))
    ]
    process = tuple(
        header
        for header in possible
        if header in named or (not options.no_process and _is_process(rows, header, library.columns[header]))
    )
    return replace(library, process=process, metrics=tuple(name for name in library.metrics if name not in process))


def describe_process(library: Library, names: Sequence[str], most: int = 4) -> str:
    """Each variable with its values, such as `anneal_C (25, 300, 600), time (1 to 48)`."""

    def values(name: str) -> str:
        levels = sorted(library.columns[name].unique().drop_null().to_pylist())
        if len(levels) <= most:
            return ", ".join(shorten(written(level)) for level in levels)
        return f"{len(levels):,} kinds" if isinstance(levels[0], str) else f"{levels[0]:g} to {levels[-1]:g}"

    return ", ".join(f"{shorten(name)} ({values(name)})" for name in names)


@dataclass
class _Rows:
    """What all of a library's columns are judged against. It is worked out only if one of them needs it."""

    library: Library

    @cached_property
    def compositions(self) -> Ints:
        """A number from 0 for each row, which rows of one composition share."""
        weights = np.random.default_rng(0).random(len(self.library.elements))
        hashes = (self.library.fractions.round(6) * weights).sum(axis=1)
        return np.unique(hashes, return_inverse=True)[1]

    def results_beside(self, header: str) -> list[str]:
        return [name for name in self.library.metrics if name != header and not _names_setting(name)]

    def is_known_before(self, header: str) -> bool:
        """Whether a column is filled in, at least half as often as elsewhere, where the sparsest result is missing."""
        columns = self.library.columns
        sparsest = max(self.results_beside(header), key=lambda name: columns[name].null_count, default=None)
        if sparsest is None or not columns[sparsest].null_count:
            return False
        is_filled = filled(columns[header])
        return bool(2 * is_filled[~filled(columns[sparsest])].mean() >= is_filled.mean())


def _is_process(rows: _Rows, header: str, column: pa.ChunkedArray) -> bool:
    """Whether a column tells rows of one composition apart, and shows a sign of having been chosen."""
    cells = column.drop_null()
    if _REMARK.search(header_words(header)) or is_formula(header) or len(cells) < 2:
        return False
    is_named = _names_setting(header)
    is_complete = len(cells) >= _MOSTLY * len(column)
    counts = np.array(_sample_of(cells).value_counts().field("counts"))
    recurs = 2 * len(counts) <= counts.sum()
    has_few_levels = recurs and counts.sum() ** 2 <= _FEW_LEVELS * np.sum(counts**2)
    if not (is_named or (has_few_levels and is_complete)):
        return False

    codes = cells.combine_chunks().dictionary_encode().indices.to_numpy()
    spread = _Spread.of(rows.compositions[filled(column)], codes)
    if not spread.told_apart:
        return False
    if is_named:
        is_planned = is_complete and not is_text(column) and rows.is_known_before(header)
        return has_few_levels or is_planned or (recurs and bool(rows.results_beside(header)))
    if spread.is_crossed:
        return not _counts_replicates(cells)
    return (
        spread.told_apart >= _LEAST_TOLD_APART
        and rows.is_known_before(header)
        and not _RESULT.search(header_words(header))
    )


def _sample_of(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return cells.take(np.random.default_rng(0).choice(len(cells), min(len(cells), _SAMPLED), replace=False))


def _names_setting(header: str) -> bool:
    return bool(_SETTING.search(header_words(header))) and not _RESULT.search(header_words(header))


def _counts_replicates(cells: pa.ChunkedArray) -> bool:
    """Whether the values are just 1, 2, 3."""
    levels = set(cells.unique().to_pylist())
    return levels == set(range(1, len(levels) + 1))


@dataclass(frozen=True)
class _Spread:
    """How a column's values are spread over the rows of each composition."""

    told_apart: float
    """The share of the rows whose composition has several values."""
    is_crossed: bool
    """Whether most compositions have the same set of several values, as in a designed experiment."""

    @classmethod
    def of(cls, compositions: Ints, codes: Ints) -> "_Spread":
        levels = int(codes.max()) + 1
        owners, values = np.divmod(np.unique(compositions * levels + codes), levels)
        has_several = np.bincount(owners) > 1
        # A sum of random weights, one for each value, stands for a composition's set of values.
        fingerprints = np.bincount(owners, np.random.default_rng(0).random(levels)[values])
        sharing = max(Counter(fingerprints[has_several].tolist()).values(), default=0)
        return cls(float(has_several[compositions].mean()), sharing >= max(3, 0.75 * len(np.unique(owners))))
