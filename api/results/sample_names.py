"""Several of a library's samples, named in a sentence."""

import pyarrow as pa

from compsieve.store.model.composition import Ints
from compsieve.store.model.library import Library
from compsieve.store.wording import some_rows

_MOST_NAMES, _MOST_ROWS = 8, 15


def some_samples(library: Library, positions: Ints) -> str:
    """`row 4, id A4`, or `2 samples (id A4, anneal_C 25; id A9, anneal_C 300)`. Rows, if there is nothing else."""
    if len(positions) == 1:
        return library.label(int(positions[0]))
    name = library.id_column or library.formula_column
    if not name and not library.process:
        return some_rows(library.rows[positions], _MOST_ROWS)
    with_row = not name or not _tell_apart(library, [name, *library.process])
    labels = [library.label(position, with_row) for position in positions[:_MOST_NAMES].tolist()]
    more = "; …" if len(positions) > _MOST_NAMES else ""
    return f"{len(positions):,} samples ({'; '.join(labels)}{more})"


def _tell_apart(library: Library, headers: list[str]) -> bool:
    """Whether these columns are filled, and no two samples agree in all of them."""
    cells = pa.table({str(place): library.columns[header] for place, header in enumerate(headers)})
    return len(cells.drop_null().group_by(cells.column_names).aggregate([])) == len(library)
