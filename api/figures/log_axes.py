"""Labels for logarithmic axes: plain numbers over a short range, and powers of ten over a long one."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.ticker import LogFormatterSciNotation, LogLocator, MaxNLocator

_PLAIN_DECADES = 2.3
_EVEN_DECADES = 0.8  # a shorter range may hold only one of 1, 2 and 5


def label_plainly(axis: Any) -> None:
    """Give a logarithmic axis ticks that follow its range, which need not be final yet."""
    axis.set_major_locator(_Ticks())
    axis.set_major_formatter(_Labels())
    axis.set_minor_formatter(_Labels(is_minor=True))


def _decades(low: float, high: float) -> float:
    return abs(math.log10(high / low)) if min(low, high) > 0 else math.inf


class _Ticks(LogLocator):
    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        decades = _decades(vmin, vmax)
        if decades > _PLAIN_DECADES:
            return super().tick_values(vmin, vmax)
        if decades > _EVEN_DECADES:
            return LogLocator(subs=(1, 2, 5), numticks=10).tick_values(vmin, vmax)
        return [tick for tick in MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(vmin, vmax) if tick > 0]


class _Labels(LogFormatterSciNotation):
    def __init__(self, is_minor: bool = False) -> None:
        super().__init__()
        self.is_minor = is_minor

    def __call__(self, x: float, pos: int | None = None) -> str:
        if self.axis is None or _decades(*self.axis.get_view_interval()) > _PLAIN_DECADES:
            return super().__call__(x, pos)
        if self.is_minor:
            return ""
        return f"{x:,.10g}" if 1e-4 <= x < 1e7 else f"{x:.6g}"
