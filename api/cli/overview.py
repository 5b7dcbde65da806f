"""`compsieve --help`: the commands under headings, in the order in which people need them."""

import click

from .repeats import RefusingRepeats

_PURPOSES = {
    "Run a campaign": ("screen", "add", "suggest", "predict", "why", "serve"),
    "See and share results": ("report", "figure", "export", "sql"),
    "Correct and tidy up": ("undo", "redo", "remove", "cache"),
    "Use your own papers and models": ("corpus", "train", "models", "index"),
    "Analyse further": ("embed", "similar", "study", "descriptors"),
}


class CommandsByPurpose(RefusingRepeats):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        widest = max(map(len, self.commands))
        for purpose, names in _PURPOSES.items():
            rows = [(name.ljust(widest), self.commands[name].get_short_help_str(limit=100)) for name in names]
            with formatter.section(purpose):
                formatter.write_dl(rows)
