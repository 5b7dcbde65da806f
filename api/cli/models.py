"""The commands that list, add and train models, and fetch the literature to train on."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from compsieve.api.requests.vectors import AddModelRequest, TrainRequest
from compsieve.store.errors import InputError

from . import options
from .output import Output, prints_rows

if TYPE_CHECKING:
    from compsieve.store.cache.model_record import ModelRecord


@click.group(invoke_without_command=True)
@prints_rows
def models(output: Output) -> None:
    """List the models, or add or update one.

    \b
    compsieve models
    """
    if click.get_current_context().invoked_subcommand is None:
        import pyarrow as pa

        from compsieve.api.commands.models import model_rows

        output.rows(pa.Table.from_pylist(model_rows(options.stores())))


@models.command("add", cls=options.Command)
@click.argument("name")
@click.argument("source", required=False)
@options.options_of(AddModelRequest)
def add_model(name: str, source: str | None, **keywords: Any) -> None:
    """Give a model a name.

    SOURCE is a Hugging Face id, a folder, a file of word vectors or a table of elements. A remote model has none.

    \b
    compsieve models add mini sentence-transformers/all-MiniLM-L6-v2
    compsieve models add lab --url http://localhost:11434/v1 --remote-model qwen3-embedding
    """
    from compsieve.api.commands import models as command

    _announce(command.add_model(options.stores(), name, source, **keywords))


@models.command()
@click.argument("name")
def update(name: str) -> None:
    """Move a model on to its current revision. Old vectors and screens are kept.

    \b
    compsieve models update matscibert
    """
    from compsieve.api.commands import models as command

    _announce(command.update_model(options.stores(), name))


@click.command()
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--name", required=True, help="The name to give later, as --literature or --model.")
@options.options_of(TrainRequest)
def train(files: tuple[str, ...], name: str, **settings: Any) -> None:
    """Learn from your own papers, so that --for and `why` can use them.

    FILE is a Scopus, Web of Science, OpenAlex, RIS or BibTeX export, JSON Lines, plain text, or a folder of them.

    \b
    compsieve train scopus.csv papers.jsonl --name oxides
    """
    from compsieve.api.commands import models as command

    _announce(command.train(options.stores(), files, name, **settings))
    click.echo(f"With any other model, --literature {name} asks its papers about a phrase.")


@click.group()
def corpus() -> None:
    """Fetch abstracts from arXiv, OpenAlex or Scopus, for `train`.

    \b
    compsieve corpus fetch arxiv "high entropy alloy" -o papers.jsonl
    """


@corpus.command()
@click.argument("service", type=click.Choice(["arxiv", "openalex", "scopus"], case_sensitive=False))
@click.argument("keywords", nargs=-1, required=True, metavar="KEYWORD...")
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="A .jsonl file. An existing one is added to.",
)
@click.option("--years", default="-", metavar="FROM-TO", help="The years to search, as in 2015-2024, 2015- or 2020.")
@click.option("--open-access", is_flag=True, help="Only open-access papers.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Stop after this many papers.")
@click.option("--url", help="Another address for the service. It receives your key.")
def fetch(years: str, **arguments: Any) -> None:
    """Fetch abstracts into a JSON Lines file. Running it again resumes.

    \b
    compsieve corpus fetch openalex electrocatalysis --years 2015-2024 --open-access -o papers.jsonl
    """
    from compsieve.indexer.literature.services.fetch import fetch as fetch_papers

    span = re.fullmatch(r"(\d{4})?(?:\s*([-–])\s*(\d{4})?)?", years.strip())
    if span is None:
        raise InputError(f'cannot read the years "{years}": write 2015-2024, 2015-, -2024 or 2020')
    first, last = (int(year) if year else None for year in (span[1], span[3] if span[2] else span[1]))
    done = fetch_papers(years=(first, last), **arguments)
    click.echo(
        f"Added {done.added:,} papers and skipped {done.skipped:,} that were there already or have no abstract; "
        f"{arguments['output']} now holds {done.papers:,}."
    )


def _announce(record: "ModelRecord") -> None:
    click.echo(f"{record.name} has the fingerprint {record.fingerprint}. Use it with --model {record.name}.")


COMMANDS = [models, train, corpus]
