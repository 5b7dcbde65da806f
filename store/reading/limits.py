"""The stated limits on input, each well above what a laboratory brings."""

from compsieve.store.errors import LimitError

FILE_BYTES = 1_000_000_000
WORKBOOK_BYTES = 300_000_000  # unpacked
WORKBOOK_CELLS = 10_000_000
CELLS = 200_000_000
COLUMNS = 5_000
FORMULA_LENGTH = 300
BRACKET_DEPTH = 6
INTRICATE_FORMULAS = 1_000_000


def check_limit(subject: str, count: int, limit: int, what: str, way_out: str) -> None:
    """Refuse `subject` if it has more than `limit` of `what`."""
    if count > limit:
        raise LimitError(f"{subject} is past the limit of {limit:,} {what}: {way_out}")


def check_shape(label: str, rows: int, columns: int) -> None:
    """Refuse a table that is too wide or too large to hold."""
    check_limit(label, columns, COLUMNS, "columns", "keep the compositions and the measurements that you need")
    check_limit(label, rows * columns, CELLS, "cells", "split it, or drop columns")
