"""The options that say what the material is for, and whose papers to ask about it."""

from collections.abc import Sequence
from dataclasses import dataclass

from .groups import ModelOption
from .option import Kind, Request, declare


@dataclass(frozen=True, kw_only=True)
class LiteratureOption(Request):
    """What the material is for"""

    literature: str | None = declare(
        Kind.TEXT,
        "Use your own papers, by the name that you trained them under. [default: the model's own, or the bundled ones]",
        "MODEL",
    )


@dataclass(frozen=True, kw_only=True)
class PurposeGroup(LiteratureOption):
    """What the material is for"""

    for_metric: str | None = declare(
        Kind.TEXT, 'In a few words, such as "oxygen evolution". [default: the library\'s last phrase]', "PHRASE"
    )
    no_phrase: bool = declare(Kind.FLAG, "Forget the phrase that was given earlier.", default=False)


@dataclass(frozen=True, kw_only=True)
class WhyRequest(LiteratureOption, ModelOption):
    for_metric: str | None = declare(
        Kind.TEXT,
        "What the material is for, in a few words. [default: the workspace's phrase, if it has one]",
        "PHRASE",
    )
    top: int = declare(Kind.COUNT, "How many papers to list.", "N", default=10, least=0)
    exclude: Sequence[str] = declare(Kind.NAMES, "Elements that should not count, such as O.", "EL,...", default=())
