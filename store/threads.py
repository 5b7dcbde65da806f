"""Large work in NumPy or Arrow, spread over the cores. Both release Python's lock while they compute."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Block = TypeVar("Block")
Result = TypeVar("Result")

_MOST_THREADS = 8  # each holds one block's working memory


def map_blocks(function: Callable[[Block], Result], blocks: Sequence[Block]) -> list[Result]:
    """The function's result for each block, in order. They are the same on any number of cores."""
    if len(blocks) < 2:
        return [function(block) for block in blocks]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        return list(threads.map(function, blocks))
