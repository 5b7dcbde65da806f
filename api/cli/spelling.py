"""Options as the command line spells them."""

import re
from typing import Any

_IRREGULAR = {
    "for_metric": "--for",
    "for_metrics": "--for",
    "bounds": "--bound",
    "changes": "--change",
    "libraries": "--library",
    "models": "--model",
    "modes": "--mode",
    "pairs": "--concepts",
    "screens": "--screen",
    "tags": "--tag",
    "tag_columns": "--tag-column",
}


def flag(name: str) -> str:
    """The flag of a Python keyword. An option that is repeated for each of its values has a singular name."""
    return _IRREGULAR.get(name, "--" + name.replace("_", "-"))


def as_flag(name: str, value: Any) -> str:
    """An option with its value, in double quotes where a shell needs them. Those work on Windows too."""
    if value is None or value is True:
        return flag(name)
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    is_plain = re.fullmatch(r"\w[\w.,:=@+-]*", text)
    return f"{flag(name)} {text}" if is_plain else f'{flag(name)} "{text}"'
