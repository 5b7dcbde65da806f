"""Options as a request spells them."""

import json
from typing import Any

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from compsieve.api.page.labels import as_label
from compsieve.store.wording import lacking_options, spelling_options

from .replies import is_visit

_IRREGULAR = {"for_metric": "for"}


def as_field(name: str, value: Any) -> str:
    """An option as a JSON field, such as `"balance": "Fe"`."""
    field = json.dumps(_IRREGULAR.get(name, name))
    if value is None:
        return field
    return f"{field}: {json.dumps(value, ensure_ascii=False, default=str)}"


class SpellingFields:
    """Middleware under which errors and notes name options as JSON fields or, for the page, by their labels."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_page = scope["type"] == "http" and _is_from_page(Request(scope))
        reads_files = is_page or scope.get("path", "").startswith("/libraries")
        lacking = [] if reads_files else ["decimal"]
        if is_page:
            lacking.append("left_out")
        with spelling_options(as_label if is_page else as_field), lacking_options(*lacking):
            await self._app(scope, receive, send)


def _is_from_page(request: Request) -> bool:
    return is_visit(request) or request.headers.get("compsieve-wording") == "page"
