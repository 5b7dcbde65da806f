"""The rows of a file that give no sample, and the one warning that reports them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from compsieve.store.errors import InputError
from compsieve.store.model.composition import Mask
from compsieve.store.wording import counted, is_offered, listing, option, some_rows

from .arrays import keep
from .columns.amounts import Amounts
from .options import LeftOut, ReadOptions
from .table import Table

_MOST_REASONS = 8
_FEWEST_FOR_REFUSAL = 8
"""A short list may have more unreadable rows than readable ones, since the warning then shows every one."""


def find_left_out(
    table: Table, amounts: Amounts, kept: Mask, id_column: str | None, options: ReadOptions
) -> list[LeftOut]:
    """Every row that gives no sample, in the file's order."""
    if kept.all():
        return list(table.left_out)
    header = amounts.formula_column or id_column
    positions = np.flatnonzero(~kept).tolist()
    texts = keep(table.columns[header], ~kept).cast(pa.string()).to_pylist() if header else [""] * len(positions)
    empty = f"it has no composition{_once_excluded(options)}"
    found = [
        LeftOut(int(table.rows[position]), text or "", amounts.reasons.get(position, empty))
        for position, text in zip(positions, texts, strict=True)
    ]
    return sorted(table.left_out + found, key=lambda each: each.row)


def refuse_mostly_unreadable(table: Table, amounts: Amounts, kept: Mask, options: ReadOptions) -> None:
    """Refuse a file with no sample, or whose formulas mostly cannot be read: that is likely the wrong column."""
    unreadable = len(amounts.reasons) if amounts.formula_column else 0
    if kept.any() and (unreadable <= kept.sum() or unreadable < _FEWEST_FOR_REFUSAL):
        return
    if not amounts.reasons:
        raise InputError(f"{table.label} has no row with a composition{_once_excluded(options)}")
    if amounts.formula_column:
        share = f"only {kept.sum():,} of the {kept.sum() + unreadable:,}" if kept.any() else "none of the"
        problem = f'{share} formulas in column "{amounts.formula_column}" can be read'
    else:
        problem = "no row has a composition that can be read"
    raise InputError(f"{table.label}: {problem}{_by_reason(find_left_out(table, amounts, kept, None, options))}")


def describe_left_out(left_out: Sequence[LeftOut]) -> str:
    """How many rows were left out, and for each reason which, with examples."""
    rows = counted(len(left_out), "row")
    advice = f" ({option('left_out', True)} lists them all)" if is_offered("left_out") else ""
    return f"left out {rows}{advice}{_by_reason(left_out)}"


def _once_excluded(options: ReadOptions) -> str:
    return f" once {option('exclude')} is applied" if options.exclude else ""


def _by_reason(left_out: Sequence[LeftOut]) -> str:
    """A colon, and a line for each of the commonest reasons with its rows and some examples."""
    groups = defaultdict(list)
    for each in left_out:
        groups[each.reason].append(each)
    commonest = sorted(groups.items(), key=lambda item: -len(item[1]))
    lines = [":"]
    for reason, rows in commonest[:_MOST_REASONS]:
        examples = list(dict.fromkeys(each.written for each in rows if each.written))
        such_as = f", {listing(examples, 3)}" if examples else ""
        lines.append(f"  {some_rows([each.row for each in rows])}{such_as}: {reason}")
    if rest := sum(len(rows) for _, rows in commonest[_MOST_REASONS:]):
        lines.append(f"  and {rest:,} more, for other reasons")
    return "\n".join(lines)
