"""The templates, with the few functions that they call."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from compsieve.api.templates import templates_in
from compsieve.store.version import VERSION
from compsieve.store.wording import counted

from .labels import CHOICES, label

if TYPE_CHECKING:
    import jinja2

_WHOLE_FORMULA = 28  # characters
_BEFORE_ELEMENT = re.compile(r"(?<=[^\s(\[])(?=[A-Z(\[])")

STATIC = "/static/"
STATIC_FOLDER = Path(__file__).with_name("static")


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.html").render(**values)


def link(path: str, **query: str | None) -> str:
    """An address with those of the parameters that are set."""
    given = urlencode({name: value for name, value in query.items() if value is not None})
    return f"{path}?{given}" if given else path


def number(value: float, digits: int = 4) -> str:
    """That many significant digits, without an exponent for everyday sizes."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.0f}" if 1e4 <= abs(rounded) < 1e7 else f"{rounded:g}"


def unbroken_parts(composition: str) -> list[str]:
    """The parts between which a line may break. Only a long formula has several, each an element with its amount."""
    return _BEFORE_ELEMENT.split(composition) if len(composition) > _WHOLE_FORMULA else [composition]


def sentence(message: str) -> str:
    """An error's message, which follows `Error:` on the command line, as a sentence of its own."""
    first_word = message.partition(" ")[0]
    opening = message[0].upper() if first_word.isalpha() else message[:1]
    full_stop = "" if message.endswith((".", "?")) else "."
    return opening + message[1:] + full_stop


@cache
def _environment() -> "jinja2.Environment":
    environment = templates_in(Path(__file__).with_name("templates"))
    environment.globals |= {"link": link, "label": label, "choices": CHOICES, "version": VERSION}
    environment.filters |= {
        "number": number,
        "counted": counted,
        "sentence": sentence,
        "unbroken_parts": unbroken_parts,
    }
    return environment
