"""What the user is told beside a result: through logging in Python, on stderr on the command line."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger("compsieve")
_warned: ContextVar[set[str] | None] = ContextVar("warned", default=None)  # a set only within `briefly`


def tell(summary: str, warnings: Iterable[str] = ()) -> None:
    """Say what was done, if anything was, and then the warnings."""
    if summary and _warned.get() is None:
        log.info(summary)
    warn(*warnings)


def warn(*warnings: str) -> None:
    warned = _warned.get()
    for warning in warnings:
        if warned is not None:
            if warning in warned:
                continue
            warned.add(warning)
        log.warning(warning)


@contextmanager
def briefly() -> Iterator[None]:
    """Drop summaries and give each warning once, for work that repeats other commands' steps."""
    token = _warned.set(set())
    try:
        yield
    finally:
        _warned.reset(token)
