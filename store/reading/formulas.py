"""Chemical formulas as atomic fractions."""


def parse_formula(text: str) -> dict[str, float]:
    """The atomic fraction of each element in a formula."""
    import periodictable

    atoms = periodictable.formula(text).atoms
    return {atom.symbol: amount / sum(atoms.values()) for atom, amount in atoms.items()}
