"""What goes into the reader and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from compsieve.store.errors import InputError
from compsieve.store.model.library import Library
from compsieve.store.wording import option

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


@dataclass(frozen=True)
class Upload:
    """A file that arrived as bytes, on standard input or over HTTP."""

    name: str
    data: bytes


Source: TypeAlias = "Path | Upload | pd.DataFrame | pa.Table | Sequence[Any]"


@dataclass(frozen=True)
class ReadOptions:
    """What only the user can know about a file. Each field is the command-line option of the same name."""

    elements: tuple[str, ...] | None = None
    """Symbols, or whole headers where a symbol heads several columns."""
    exclude: tuple[str, ...] = ()
    formula_column: str | None = None
    balance: str | None = None
    """The element that makes up whatever the listed ones leave of the whole."""
    process: tuple[str, ...] = ()
    """Columns that are process variables, if the file has them, beside those that are found."""
    no_process: bool = False
    """Whether none is looked for."""
    sheet: str | None = None
    weight_percent: bool = False
    decimal: str | None = None
    encoding: str | None = None
    join: str | None = None
    """How measurements find their samples: a key such as `id`, `position` or `order`, or a column name."""
    tolerance: float | None = None
    """The furthest that a measurement may lie from its sample, in the units of the library's x and y."""
    remeasured: str | None = None
    """Whether another value for a measured sample is to `replace` the earlier one or is a `repeat`, or whether to
    `withdraw` the file's values."""

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f'{option("decimal")} takes "." or ",", not "{self.decimal}"')
        if self.tolerance is not None and not 0 <= self.tolerance < float("inf"):
            raise InputError(f"{option('tolerance')} takes a distance of zero or more, not {self.tolerance}")
        if self.remeasured not in (None, "replace", "repeat", "withdraw"):
            raise InputError(f'{option("remeasured")} takes replace, repeat or withdraw, not "{self.remeasured}"')
        if self.elements and self.formula_column:
            raise InputError(
                f"give {option('elements')} or {option('formula_column')}, not both; "
                f"{option('exclude')} drops an element from formulas"
            )


DEFAULTS = ReadOptions()


@dataclass(frozen=True)
class LeftOut:
    """A row that was set aside, while the rest of its file was used."""

    row: int
    written: str
    """Its formula or id, as the file has it."""
    reason: str


@dataclass(frozen=True)
class Reading:
    """A library, with the account of it that the user is shown."""

    library: Library
    summary: str
    warnings: tuple[str, ...] = ()
    sheet: str | None = None
    """If it came from a workbook."""
    left_out: tuple[LeftOut, ...] = ()
