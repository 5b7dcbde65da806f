"""The commands that look after the cache and the workspace."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import click

from compsieve.api.requests.vectors import NearestRequest
from compsieve.store.errors import InputError

from . import options
from .output import Format, Output, prints_rows


@click.group()
def cache() -> None:
    """Check and repair the stored data, free space, or share the vectors.

    \b
    compsieve cache stats
    """


@cache.command()
@prints_rows
def stats(output: Output) -> None:
    """Show each model's vectors and the space that they take.

    `current` says whether a model's name still stands for these vectors. If not, the model has changed since, and they
    are those of its earlier version.

    \b
    compsieve cache stats
    """
    from compsieve.api.commands import cache as upkeep

    stores = options.stores()
    found = upkeep.cache_stats(stores)
    vectors = sum(one.vectors for one in found)
    size = sum(one.bytes for one in found)
    _show(output, upkeep.Cached, found, f"{vectors:,} vectors take {_mb(size)} in {stores.cache.folder.uri}.")


@cache.command()
@click.option("--repair", is_flag=True, help="Mend the damage, keeping all that can be read.")
@prints_rows
def verify(repair: bool, output: Output) -> None:
    """Check every file of the cache and the workspace. Exits with 1 if damage remains.

    \b
    compsieve cache verify
    compsieve cache verify --repair
    """
    from compsieve.api.commands import cache as upkeep

    found = upkeep.verify(options.stores(), repair=repair)
    repaired = sum(one.repaired for one in found)
    sentence = f"Damaged: {len(found)}. Repaired: {repaired}." if found else "The cache and the workspace are sound."
    if output.format is Format.TABLE and not output.file:  # the remedies are too long for a table's cells
        click.echo("".join(f"{one.subject}: {one.problem}\n  {one.remedy}\n" for one in found) + sentence)
    else:
        _show(output, upkeep.Damage, found, sentence)
    if repaired < len(found):
        click.get_current_context().exit(1)


@cache.command()
def compact() -> None:
    """Reclaim space in the cache and the workspace. Others can go on working.

    \b
    compsieve cache compact
    """
    from compsieve.api.commands import cache as upkeep

    freed = upkeep.compact(options.stores())
    click.echo(f"Freed {_mb(freed.cache)} in the cache and {_mb(freed.workspace)} in the workspace.")


@cache.command("export")
@click.argument("file")
@click.option("--model", "models", multiple=True, help="A model to include. [default: those used here]")
@click.option("--all-projects", is_flag=True, help="Also the texts and models of your other projects.")
@click.option("--abstracts", is_flag=True, help="Also the abstracts of a trained model's papers. Mind their licence.")
@prints_rows
def export_cache(file: str, models: tuple[str, ...], all_projects: bool, abstracts: bool, output: Output) -> None:
    """Write this workspace's vectors to one file, from which a colleague can screen without the models.

    \b
    compsieve cache export vectors.zip --model w2v
    """
    from compsieve.api.commands import cache as upkeep

    exported = upkeep.export_cache(options.stores(), file, models, all_projects=all_projects, abstracts=abstracts)
    _show(output, upkeep.Exported, exported, f"Wrote {file}.")


@cache.command("import")
@click.argument("file")
@prints_rows
def import_cache(file: str, output: Output) -> None:
    """Add an exported cache to yours. Your own vectors and names stay as they are.

    \b
    compsieve cache import vectors.zip
    """
    from compsieve.api.commands import cache as upkeep

    found = upkeep.import_cache(options.stores(), file)
    _show(output, upkeep.Imported, found, f"Added {sum(one.added for one in found):,} vectors.")


@cache.command()
@click.argument("text")
@options.options_of(NearestRequest)
@prints_rows
def nearest(text: str, output: Output, **keywords: Any) -> None:
    """List the cached texts that are nearest to TEXT.

    \b
    compsieve cache nearest Pt --kind element
    """
    from compsieve.api.commands.nearest import nearest_rows

    output.rows(nearest_rows(options.stores(), text, NearestRequest(**keywords)))


_GOES_TOO = {
    "library": "with its measurements, scores and screens",
    "screen": "with its evaluations",
    "model": "with its vectors and, if it was trained, its weights, for every project that uses this cache",
}


@click.command()
@click.argument("what", type=click.Choice(list(_GOES_TOO)))
@click.argument("name")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
def remove(what: str, name: str, yes: bool) -> None:
    """Remove a library, a screen or a model for good, and reclaim its space.

    \b
    compsieve remove library wafer
    compsieve remove model matscibert --yes
    """
    from compsieve.api.commands import cache as upkeep
    from compsieve.api.commands.libraries import remove_library, remove_screen

    stores = options.stores()
    if not yes:
        try:
            agreed = click.confirm(f'Remove the {what} "{name}", {_GOES_TOO[what]}?', err=True)
        except click.Abort:  # nobody is there to answer
            agreed = False
        if not agreed:
            raise InputError("nothing was removed: answer y, or pass --yes")
    if what == "model":
        freed = upkeep.remove_model(stores, name)
    elif what == "library":
        freed = remove_library(stores, name)
    else:
        freed = remove_screen(stores, name)
    click.echo(f'Removed the {what} "{name}", which freed {_mb(freed)}.')


def _show(output: Output, kind: Any, rows: Sequence[Any], sentence: str) -> None:
    import pyarrow as pa

    output.rows(pa.table({field.name: [getattr(row, field.name) for row in rows] for field in fields(kind)}), sentence)


def _mb(size: int) -> str:
    return f"{size / 1e6:,.2f} MB"


COMMANDS = [cache, remove]
