"""Which stored samples have an id, for a user who gave one in place of a formula."""

from contextlib import suppress

from compsieve.store.files.folder import DamageError
from compsieve.store.model.composition import formula
from compsieve.store.model.library import Library
from compsieve.store.workspace.libraries import library_records
from compsieve.store.workspace.project import Project


def formulas_with_id(project: Project, sample_id: str) -> dict[str, str]:
    """By each library that has a sample with this id, in any capitals, that sample's formula."""
    found = {}
    for record in library_records(project.files).values():
        if record.is_displaced:
            continue
        with suppress(DamageError):
            library = project.by_key(record.key).data
            if isinstance(library, Library) and (position := _position_of(library, sample_id)) is not None:
                found[record.name] = _formula_at(library, position)
    return found


def _position_of(library: Library, sample_id: str) -> int | None:
    cells = library.columns[library.id_column].to_pylist() if library.id_column else []
    wanted = sample_id.strip().casefold()
    return next((at for at, cell in enumerate(cells) if cell is not None and str(cell).casefold() == wanted), None)


def _formula_at(library: Library, position: int) -> str:
    if library.formula_column:
        return str(library.columns[library.formula_column][position].as_py())
    shares = zip(library.elements, library.fractions[position].tolist(), strict=True)
    return formula({element: share for element, share in shares if share})
