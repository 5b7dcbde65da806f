"""Options as a request spells them."""

import json
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send

from compsieve.store.wording import spelling_options

_IRREGULAR = {"for_metric": "for"}


def as_field(name: str, value: Any) -> str:
    """An option as a JSON field, such as `"balance": "Fe"`."""
    field = json.dumps(_IRREGULAR.get(name, name))
    if value is None:
        return field
    return f"{field}: {json.dumps(value, ensure_ascii=False, default=str)}"


class SpellingFields:
    """Middleware under which errors and notes name options as JSON fields."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with spelling_options(as_field):
            await self._app(scope, receive, send)
