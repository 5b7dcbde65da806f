"""Progress bars, on stderr."""

import sys
from collections.abc import Iterable, Iterator, Sized
from typing import Any, TypeVar

Block = TypeVar("Block", bound=Sized)


def progress(total: int | None, doing: str, unit: str, quiet: bool = False) -> Any:
    """A tqdm bar that appears only if the job lasts, and writes rarely when stderr is a log."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 5.0
    return tqdm(total=total, desc=doing, unit=f" {unit}", delay=1.0, mininterval=interval, disable=quiet)


def advancing(blocks: Iterable[Block], bar: Any) -> Iterator[Block]:
    """The blocks, each of which moves the bar on by its length once it has been used."""
    for block in blocks:
        yield block
        bar.update(len(block))
