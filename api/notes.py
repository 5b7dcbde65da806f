"""What the user is told beside a result: through logging in Python, on stderr on the command line."""

import logging
from collections.abc import Iterable

log = logging.getLogger("compsieve")


def tell(summary: str, warnings: Iterable[str] = ()) -> None:
    """Say what was done, if anything was, and then the warnings."""
    if summary:
        log.info(summary)
    warn(*warnings)


def warn(*warnings: str) -> None:
    for warning in warnings:
        log.warning(warning)
