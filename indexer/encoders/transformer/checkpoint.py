"""A transformer's files: one commit of a hub repository, or a local folder. Imports neither torch nor transformers."""

import hashlib
import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from compsieve.store.errors import ModelError, NotFoundError, ServiceError, require
from compsieve.store.files.local import checksum_of

HUB_TIMEOUT_S = 10

_SETTINGS = ["config.json", "*/config.json", "modules.json", "tokenizer_config.json", "*sentence_*.json"]
_TEXT_SUFFIXES = {".json", ".txt", ".model", ".spm", ".codes", ".tiktoken"}


def read_json(path: Path, default: Any) -> Any:
    """A configuration file's content, of the same type as the default that stands in for an absent file."""
    if not path.is_file():
        return default
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise ModelError(f"{path} cannot be read: {error}") from error
    if not isinstance(content, type(default)):
        raise ModelError(f"{path} is not a model's configuration")
    return content


def local_files(folder: Path) -> list[Path]:
    """The weights, configuration and tokenizer files of a model's folder."""
    present = [path for part in _parts(folder) for path in (folder / part).glob("*") if path.is_file()]
    names = [path.relative_to(folder).as_posix() for path in present]
    return [folder / name for name in _needed(folder, names)]


def content_hash(folder: Path) -> str:
    """A hash of a model's files that does not depend on where the folder lies."""
    whole = hashlib.sha256()
    for path in local_files(folder):
        try:
            digest = checksum_of(path)
        except OSError as error:
            raise ModelError(f"{path} cannot be read: {error.strerror}") from error
        whole.update(f"{digest} {path.relative_to(folder).as_posix()}\n".encode())
    return whole.hexdigest()


def resolve(repository: str, revision: str | None) -> str:
    """The commit that a branch or tag names on the hub; when the hub is out of reach, the one it named last time."""
    with _hub(repository) as hub:
        try:
            # Asked first because `resolve_revision` would wait for ever on a network that drops packets.
            hub.model_info(repository, revision=revision, timeout=HUB_TIMEOUT_S)
        except Exception as error:
            if _refused(error):
                raise
            try:
                commit = hub.resolve_revision(repository, revision=revision, local_files_only=True).resolved
            except hub.errors.RevisionResolutionError:
                raise error from None
            logging.getLogger("compsieve").info("the model hub is out of reach: using the local copy of %s", repository)
            return commit
        return hub.resolve_revision(repository, revision=revision).resolved


def download_settings(repository: str, commit: str) -> Path:
    """The folder of one commit, with at least its configuration files."""
    with _hub(repository) as hub:
        folder = _download(hub, repository, commit, _SETTINGS)
        # Without the commit's listing, a pooling file that was never fetched would look like one that does not exist.
        hub.get_cached_repo_tree(repository, revision=commit)
        return folder


def download(repository: str, commit: str) -> Path:
    """The folder of one commit, with all that loading needs. Uses no network when that is already there."""
    folder = download_settings(repository, commit)
    with _hub(repository) as hub:
        offered = [file.path for file in hub.get_cached_repo_tree(repository, revision=commit)]
        absent = [name for name in _needed(folder, offered) if not (folder / name).is_file()]
        return _download(hub, repository, commit, absent, progress=True) if absent else folder


def _download(hub: Any, repository: str, commit: str, names: list[str], *, progress: bool = False) -> Path:
    class Bar(hub.utils.tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            # None shows the bar only on a terminal.
            super().__init__(*args, **options | {"disable": None if progress else True, "leave": False})

    return Path(
        hub.snapshot_download(
            repository, revision=commit, allow_patterns=names, etag_timeout=HUB_TIMEOUT_S, tqdm_class=Bar
        )
    )


def _parts(folder: Path) -> set[str]:
    """The folders that make up the model. Others hold exports (onnx/) or training states (checkpoint-500/)."""
    try:
        parts = {PurePosixPath(module["path"]) for module in read_json(folder / "modules.json", [])}
    except (KeyError, TypeError) as error:
        raise ModelError(f"{folder / 'modules.json'} does not give a path for each module") from error
    if any(part.is_absolute() or ".." in part.parts for part in parts):
        raise ModelError(f"{folder / 'modules.json'} names a module outside the model's folder")
    return {".", *map(str, parts)}


def _needed(folder: Path, names: Iterable[str]) -> list[str]:
    """Those of a model's files that loading reads: its texts, and its weights in one format."""
    parts = _parts(folder)
    paths = [path for path in map(PurePosixPath, names) if str(path.parent) in parts and not path.name.startswith(".")]
    texts = [path for path in paths if path.suffix in _TEXT_SUFFIXES]
    # Many repositories hold the same weights twice; `consolidated` is Mistral's own layout.
    safetensors = [path for path in paths if path.suffix == ".safetensors" and not path.match("consolidated*")]
    with_safetensors = {path.parent for path in safetensors if path.match("model*")}
    pickles = [path for path in paths if path.match("pytorch_model*.bin") and path.parent not in with_safetensors]
    return sorted(map(str, texts + safetensors + pickles))


def _refused(error: Exception) -> bool:
    """Whether the request itself was turned down, rather than left without an answer."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    return status in (400, 401, 403, 404) or isinstance(error, ValueError)


@contextmanager
def _hub(repository: str) -> Iterator[Any]:
    """The hub's client, whose failures become messages."""
    hub = require("huggingface_hub", "transformers")
    import huggingface_hub.errors  # the package loads these only on demand
    import huggingface_hub.utils  # noqa: F401

    try:
        yield hub
    except ModelError:
        raise
    except hub.errors.HFValidationError as error:
        raise NotFoundError(f'model "{repository}" is neither a folder nor a hub id such as owner/name') from error
    except hub.errors.RevisionNotFoundError as error:
        raise NotFoundError(f'model "{repository}" has no such revision on the hub') from error
    except Exception as error:
        if _refused(error) and hasattr(error, "response"):
            raise NotFoundError(
                f'model "{repository}" is not a folder, and the hub does not offer it '
                f"(HTTP {error.response.status_code}): check the name, or set HF_TOKEN for a private or gated model"
            ) from error
        cause = str(error).partition("\n")[0]
        raise ServiceError(
            f'model "{repository}" is not fully downloaded, and fetching it from the hub failed ({cause}): '
            "try again with a connection, or give the path of a folder that holds the model"
        ) from error
