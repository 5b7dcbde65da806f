"""Names derived from content, so that equal things get equal names on every machine."""

import hashlib
import json
from typing import Any


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False, allow_nan=False)


def short_key(*parts: Any) -> str:
    """64 bits of the SHA-256 of JSON values."""
    return hashlib.sha256(canonical(parts).encode()).hexdigest()[:16]
