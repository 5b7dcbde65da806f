"""What the amounts in element columns count: atoms, weight or volume. And the last two as atoms."""

from collections.abc import Sequence

import numpy as np

from compsieve.store.errors import AmbiguityError, InputError
from compsieve.store.model.composition import Floats
from compsieve.store.reading.options import ReadOptions
from compsieve.store.reading.table import Table
from compsieve.store.wording import listing, option

from .element_headers import Basis, ElementHeader, stated_basis

_GASES = frozenset({"H", "He", "N", "O", "F", "Ne", "Cl", "Ar", "Kr", "Xe", "Rn"})


def find_basis(table: Table, columns: list[ElementHeader], options: ReadOptions) -> Basis | None:
    """What the headers, the notes or the user say that the amounts count. None if nothing is said."""
    said = {basis: [each.header for each in columns if each.basis == basis] for basis in Basis}
    contrary = said[Basis.ATOMS] + said[Basis.VOLUME]
    if options.weight_percent and contrary:
        raise InputError(f"{table.label}: {option('weight_percent')} contradicts {listing(contrary, 3)}")
    if options.weight_percent:
        return Basis.WEIGHT
    basis = next((basis for basis in Basis if said[basis]), None) or stated_basis(table.notes)
    if basis in (Basis.VOLUME, Basis.SETTING) and not options.elements:
        symbols = [each.symbol for each in columns]
        if basis == Basis.VOLUME:
            what, outcome = "shares of volume", "convert them by the densities of the pure elements"
        else:
            what, outcome = "settings or sizes", "take them to be in proportion to the atoms all the same"
        raise AmbiguityError(
            f"{table.label}: {listing((each.header for each in columns), 4)} are {what}, not atomic or weight "
            f"percent. Give {option('elements', symbols)} to {outcome}",
            "elements",
            [",".join(symbols)],
        )
    return basis


def to_atoms(elements: Sequence[str], values: Floats, basis: Basis) -> Floats:
    """Amounts by weight or by volume, in proportion to numbers of atoms."""
    import periodictable

    known = [periodictable.elements.symbol(element) for element in elements]
    moles = values / np.array([element.mass for element in known])
    if basis == Basis.WEIGHT:
        return moles
    lacking = [each.symbol for each in known if each.symbol in _GASES or not each.density]
    if lacking:
        raise InputError(
            f"a volume of {', '.join(lacking)} has no fixed number of atoms: give atomic or weight percent"
        )
    return moles * np.array([element.density for element in known])
