"""A transformer from the Hugging Face hub or a local folder, run on this machine."""

from pathlib import Path

from compsieve.indexer.encoders.base import Encoder, Identity
from compsieve.store.errors import InputError, ModelError, NotFoundError

from . import checkpoint
from .network import Network
from .pooling import check_pooling, read_recipe

PRECISIONS = ("float32", "bfloat16", "float16")


def identify(
    source: str,
    *,
    revision: str | None = None,
    pooling: str | None = None,
    instruction: str = "",
    max_length: int | None = None,
    precision: str = "float32",
) -> Identity:
    """Pin a hub id to a commit, or a folder to its content. Settings left out come from the model's configuration.

    The instruction is put before every text, with nothing in between.
    """
    if precision not in PRECISIONS:
        raise InputError(f'precision "{precision}" is unknown: choose from {", ".join(PRECISIONS)}')
    if folder := _folder(source):
        if revision:
            raise InputError(f'"{source}" is a folder, and only a hub model has a revision')
        origin = {"files": checkpoint.content_hash(folder)}
    else:
        origin = {"repository": source, "revision": checkpoint.resolve(source, revision)}
        folder = checkpoint.download_settings(source, origin["revision"])
    recipe = read_recipe(folder, source)
    if max_length is not None and not 2 < max_length <= (recipe.positions or max_length):
        raise InputError(f'a maximum length of {max_length} is outside 3 to {recipe.positions or "∞"} for "{source}"')
    instruction = instruction or recipe.instruction
    if instruction and not recipe.pools_instruction:
        raise ModelError(f'model "{source}" leaves instructions out of its pooling, which compsieve cannot do')
    return origin | {
        "pooling": check_pooling(pooling or recipe.pooling),
        "instruction": instruction,
        "max_length": max_length or recipe.max_length,
        "precision": precision,
    }


def files(source: str) -> list[Path]:
    """The files whose change means that a folder must be identified again. A hub model has none."""
    folder = _folder(source)
    return checkpoint.local_files(folder) if folder else []


def load(source: str, identity: Identity) -> Encoder:
    """Load exactly the model that was identified, downloading what is missing."""
    if "repository" in identity:
        folder = checkpoint.download(identity["repository"], identity["revision"])
    else:
        folder = Path(source).expanduser()
        if not folder.is_dir():
            raise NotFoundError(f'the model folder "{source}" is gone')
        if checkpoint.content_hash(folder) != identity["files"]:
            raise ModelError(f'the files in "{source}" have changed: run `compsieve models update` with its name')
    return Network(source, read_recipe(folder, source), identity)


def _folder(source: str) -> Path | None:
    """The folder that a source names, or None for a hub id."""
    try:
        path = Path(source).expanduser()
        if source and path.is_dir():
            return path
    except (OSError, RuntimeError) as error:
        raise NotFoundError(f'the model folder "{source}" cannot be opened: {error}') from error
    if path.is_absolute() or source.startswith("."):
        raise NotFoundError(f'there is no model folder "{source}"')
    return None
