"""`report`: a workspace as one HTML file that needs no network and runs no script."""

import os
from collections.abc import Sequence
from pathlib import Path

from compsieve.api.notes import briefly
from compsieve.api.results.files import write_output
from compsieve.api.stores import Stores
from compsieve.store.errors import InputError
from compsieve.store.files.local import expanded


def report(stores: Stores, path: str | os.PathLike[str], *, screens: Sequence[str] | str | None = None) -> Path:
    """Write what to measure and how far to trust it, then the figures and tables, then how to repeat it all.

    `screens` are the ids of the screens to present, or libraries, which stand for their latest screen. The default is
    the latest screen of each of the libraries screened last. No model is loaded.
    """
    from .page import page

    file = expanded(path)
    if file.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"a report is a web page, so its name must end in .html, unlike {file.name}")
    with briefly():
        html = page(stores, screens)
    write_output(file, html.encode())
    return file
