"""The elements in their places on the periodic table."""

from dataclasses import dataclass

from compsieve.store.model.composition import SYMBOLS

_PERIOD_ENDS = (2, 10, 18, 36, 54, 86, 118)
_LAST_SHOWN = 94  # nobody makes a library of heavier ones
_F_BLOCK = 15


@dataclass(frozen=True)
class Tile:
    symbol: str
    name: str
    row: int
    column: int


def tiles() -> list[Tile]:
    import periodictable

    return [
        Tile(symbol, periodictable.elements[number].name, *_place(number))
        for number, symbol in enumerate(SYMBOLS[:_LAST_SHOWN], start=1)
    ]


def _place(number: int) -> tuple[int, int]:
    """An element's row and column. The lanthanides and actinides are in rows 9 and 10."""
    period, end = next((period, end) for period, end in enumerate(_PERIOD_ENDS, start=1) if number <= end)
    in_period = number - (0, *_PERIOD_ENDS)[period - 1]
    if in_period <= 2 and number != 2:
        return period, in_period
    if period >= 6 and in_period <= 2 + _F_BLOCK:
        return period + 3, in_period
    return period, 18 - (end - number)
