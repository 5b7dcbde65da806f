"""Keeping a command's start short."""

import sys
from typing import Any


class _NoPandas:
    @staticmethod
    def find_spec(name: str, *_: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def spare_pandas() -> None:
    """Arrow imports pandas just to ask whether a value is a DataFrame, which doubles the time of a warm command.

    On the command line none is. Arrow remembers that it found no pandas, and looks again only for `to_pandas`.
    """
    finder = _NoPandas()
    sys.meta_path.insert(0, finder)
    try:
        import pyarrow

        pyarrow.array([0])
    finally:
        sys.meta_path.remove(finder)
