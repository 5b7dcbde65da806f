"""An option that takes one value may be given once. Click alone would keep the last value and drop the others."""

import click


class RefusingRepeats(click.Group):
    """The outermost group, which checks the whole command line before any of it runs."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _refuse_repeats(self, ctx.info_name, args, parent=None)
        return super().parse_args(ctx, args)


def _refuse_repeats(command: click.Command, name: str | None, words: list[str], parent: click.Context | None) -> None:
    """Check a command's own options, then those of its subcommand. Other mistakes are left to the real parsing."""
    context = click.Context(command, parent, name, resilient_parsing=True, **command.context_settings)
    _, rest, given = command.make_parser(context).parse_args(list(words))
    for parameter in given:
        if _takes_one_value(parameter) and given.count(parameter) > 1:
            flag = max(parameter.opts, key=len)
            raise click.UsageError(f"{flag} is given more than once, but takes one value: keep only one", context)
    if isinstance(command, click.Group) and rest:
        subcommand = command.get_command(context, rest[0])
        if subcommand is not None:
            _refuse_repeats(subcommand, rest[0], rest[1:], context)


def _takes_one_value(parameter: click.Parameter) -> bool:
    return isinstance(parameter, click.Option) and not (parameter.multiple or parameter.is_flag or parameter.count)
