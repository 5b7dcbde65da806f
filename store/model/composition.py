"""Element symbols and atomic fractions."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Vectors = NDArray[np.float32]

# Spelled out because importing a periodic table would slow every start.
_TABLE = (
    "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr Rb Sr Y Zr "
    "Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir "
    "Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm Md No Lr Rf Db Sg Bh Hs Mt Ds Rg Cn Nh "
    "Fl Mc Lv Ts Og "
)
SYMBOLS: tuple[str, ...] = tuple(_TABLE.split())

_NAMES = (
    "hydrogen helium lithium beryllium boron carbon nitrogen oxygen fluorine neon sodium magnesium aluminium silicon "
    "phosphorus sulfur chlorine argon potassium calcium scandium titanium vanadium chromium manganese iron cobalt "
    "nickel copper zinc gallium germanium arsenic selenium bromine krypton rubidium strontium yttrium zirconium "
    "niobium molybdenum technetium ruthenium rhodium palladium silver cadmium indium tin antimony tellurium iodine "
    "xenon caesium barium lanthanum cerium praseodymium neodymium promethium samarium europium gadolinium terbium "
    "dysprosium holmium erbium thulium ytterbium lutetium hafnium tantalum tungsten rhenium osmium iridium platinum "
    "gold mercury thallium lead bismuth"
)
NAMED_ELEMENTS = dict(zip(_NAMES.split(), SYMBOLS, strict=False)) | {"aluminum": "Al", "sulphur": "S", "cesium": "Cs"}
"""The symbol for each English name in lower case, up to bismuth."""


def alphabetical(elements: Sequence[str]) -> list[int]:
    """Column positions in alphabetical order. Sums run in this order, so a file's column order changes no digit."""
    return sorted(range(len(elements)), key=elements.__getitem__)


def normalise(elements: Sequence[str], amounts: Floats, overwrite: bool = False) -> Floats:
    """Clip amounts at zero and divide each row by its sum. Every row must hold a positive amount.

    Call this exactly once for a library: a second pass can flip the last digit of a prompt.
    With `overwrite`, the result takes the place of the amounts, which saves copying a large matrix.
    """
    clipped = np.maximum(amounts, 0.0, dtype=np.float64, out=amounts if overwrite else None)
    clipped += 0.0  # adding zero turns -0.0 into 0.0
    total = np.zeros(len(clipped))
    for column in alphabetical(elements):
        total += clipped[:, column]
    clipped /= total[:, None]
    return clipped


def under_columns(columns: Sequence[str], elements: Sequence[str], fractions: Floats) -> Floats:
    """Samples × `elements` as samples × `columns`, with zeros under the columns that are not among the elements."""
    result = np.zeros((len(fractions), len(columns)))
    for place, element in enumerate(columns):
        if element in elements:
            result[:, place] = fractions[:, elements.index(element)]
    return result


def formula(composition: Mapping[str, float]) -> str:
    """Atomic fractions as `Ag0.25Pd0.75`: alphabetical, four significant digits, zeros omitted."""
    return "".join(f"{element}{fraction:.4g}" for element, fraction in sorted(composition.items()) if fraction > 0)
