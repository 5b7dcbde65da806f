"""What goes into the reader and what comes out."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from ..library import Library

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


@dataclass(frozen=True)
class Upload:
    """A file that arrived as bytes, on standard input or over HTTP."""

    name: str
    data: bytes


Source: TypeAlias = "Path | Upload | pd.DataFrame | pa.Table"


@dataclass(frozen=True)
class ReadOptions:
    """What only the user can know about a file. Each field is the command-line option of the same name."""

    elements: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    formula_column: str | None = None
    sheet: str | None = None
    weight_percent: bool = False
    decimal: str | None = None
    encoding: str | None = None
    join: str | None = None
    """How measurements find their samples: `id`, `position`, `order` or a column name."""
    tolerance: float | None = None
    """The furthest that a measurement may lie from its sample, in the units of the library's x and y."""


@dataclass(frozen=True)
class Reading:
    """A library, with the account of it that the user is shown."""

    library: Library
    summary: str
    warnings: tuple[str, ...] = ()
