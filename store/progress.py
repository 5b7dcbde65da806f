"""Progress bars, on stderr."""

import sys
from typing import Any


def progress(total: int | None, doing: str, unit: str, quiet: bool = False) -> Any:
    """A tqdm bar that appears only if the job lasts, and writes rarely when stderr is a log."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 5.0
    return tqdm(total=total, desc=doing, unit=f" {unit}", delay=1.0, mininterval=interval, disable=quiet)
