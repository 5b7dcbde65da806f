"""What the user is told beside a result: through logging in Python, on stderr on the command line."""

import logging
from collections.abc import Iterable

log = logging.getLogger("compsieve")


def tell(summary: str, warnings: Iterable[str] = ()) -> None:
    if summary:
        log.info(summary)
    for warning in warnings:
        log.warning(warning)
