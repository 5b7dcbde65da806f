"""Standard output that takes any text, also where the system's encoding lacks µ or Ω."""

import io
import sys


def prepare_streams() -> None:
    """Give pipes and files UTF-8. A terminal keeps its encoding, and shows an escape for a letter that it lacks.

    Python itself sets up standard error with such escapes.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
