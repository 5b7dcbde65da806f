"""Names derived from content, so that equal things get equal names on every machine."""

import hashlib
import json
from typing import Any


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False, allow_nan=False)


def text_key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def short_key(*parts: Any) -> str:
    """64 bits of the SHA-256 of JSON values."""
    return text_key(canonical(parts))[:16]
