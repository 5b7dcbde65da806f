"""The command line's door: a request's options as flags, under a heading for each group."""

import sys
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from compsieve.api.requests.groups import ObjectivesGroup
from compsieve.api.requests.option import Kind, Request, option_of
from compsieve.api.requests.purpose import PurposeGroup

from .spelling import flag

if TYPE_CHECKING:
    from compsieve.api.stores import Stores

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_COMMON = "Options"
_MOST_USED = (ObjectivesGroup, PurposeGroup)


def locations() -> tuple[str | None, str | None]:
    """The workspace and the cache that the group's options name."""
    given = click.get_current_context().find_root().params
    return given["workspace"], given["cache"]


def stores() -> "Stores":
    """Open them. A `Workspace` would import every command, which takes a tenth of a small one's time."""
    from compsieve.api.stores import Stores

    return Stores(*locations())


def file_or_stdin(source: str) -> Any:
    from compsieve.store.reading import Upload

    return Upload("-", sys.stdin.buffer.read()) if source == "-" else source


class Command(click.Command):
    """Its help lists the command's own options first, and then each group under its heading."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {_COMMON: []}
        for parameter in self.get_params(ctx):
            record = parameter.get_help_record(ctx) if isinstance(parameter, click.Option) else None
            if record:
                sections.setdefault(getattr(parameter, "heading", _COMMON), []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)


class _GroupedOption(click.Option):
    def __init__(self, *arguments: Any, heading: str, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.heading = heading


def options_of(request_type: type[Request]) -> Decorator:
    """Gives a command a flag for each of the request's options, which it receives under their Python names."""
    declared = {one.name: one for one in fields(request_type)}
    groups = sorted(request_type.__mro__, key=lambda group: group not in _MOST_USED)
    flags = [
        _flag(declared[name], _COMMON if group is request_type else group.__doc__ or _COMMON)
        for group in groups
        for name in vars(group).get("__annotations__", ())
    ]

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for add_flag in reversed(flags):
            function = add_flag(function)
        return function

    return decorate


def _flag(declared: Field[Any], heading: str) -> Decorator:
    option = option_of(declared)
    choice = click.Choice([str(one) for one in option.choices], case_sensitive=False)
    by_kind: dict[Kind, dict[str, Any]] = {
        Kind.TEXT: {},
        Kind.GOAL: {},
        Kind.PRICES: {},
        Kind.FLAG: {"is_flag": True},
        Kind.COUNT: {"type": int},
        Kind.NUMBER: {"type": float},
        Kind.CHOICE: {"type": choice},
        Kind.CHOICES: {"type": choice, "multiple": True},
        Kind.LINES: {"type": click.Path(dir_okay=False, path_type=Path)},
        Kind.PAIR: {"nargs": 2},
        Kind.PAIRS: {"nargs": 2, "multiple": True},
    }
    return click.option(
        flag(declared.name),
        declared.name,
        cls=_GroupedOption,
        heading=heading,
        help=f"{option.help} [default: {declared.default}]" if declared.default else option.help,
        metavar=option.metavar,
        required=option.is_required,
        **by_kind.get(option.kind, {"multiple": True}),
    )
