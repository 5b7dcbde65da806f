"""Finding damage in a workspace, and deriving again whatever can be derived."""

import json
import shlex
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from compsieve.api.inputs.candidates import all_samples
from compsieve.api.stores import Stores
from compsieve.indexer.prompts import PromptOptions, composition_prompts
from compsieve.indexer.registry import DEFAULT_MODEL
from compsieve.query.scoring import Scoring
from compsieve.store.cache.verify import Fault
from compsieve.store.errors import CompsieveError, StoreError
from compsieve.store.files.folder import DamageError
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.model.method import Mode
from compsieve.store.workspace import versions
from compsieve.store.workspace.history import keeping_order
from compsieve.store.workspace.manifest import SPARE, Entry
from compsieve.store.workspace.recording import Item
from compsieve.store.workspace.stored import Stored

from .scores import score
from .screen import screen
from .suggest import suggest


class _UnderivableError(CompsieveError):
    """What a result was derived from is gone, as opposed to out of reach for now."""


def workspace_faults(stores: Stores) -> Iterator[Fault]:
    """Reads every file. Libraries come first, and a fault may be repaired before the next is asked for."""
    files = stores.files
    try:
        files.manifest()
    except DamageError:
        yield Fault("manifest.json", "it is missing or damaged", f"restore it from {SPARE}", files.restore)
    try:
        manifest = files.manifest()
    except DamageError:
        return
    try:
        files.folder.read_json(SPARE)
    except DamageError:
        yield Fault(SPARE, "it is damaged", "copy it anew from manifest.json", partial(_rewrite, stores))
    for section in ("libraries", "versions", *_REBUILDS):
        for key, entry in manifest[section].items():
            # An entry that has changed meanwhile was mended or removed, and its old file may be gone.
            if files.verified(entry) is None and (now := files.manifest())[section].get(key) == entry:
                owner = now["screens"][key] if section == "systems" else entry
                yield _fault(stores, section, key, entry, now["libraries"][owner.get("library", key)])


def _fault(stores: Stores, section: str, key: str, entry: Entry, library: Entry) -> Fault:
    name, problem = library["name"], f"{entry['file']} is missing or damaged"
    if section == "versions":
        forget = partial(stores.project.remove, section, key)
        return Fault(f"an earlier version of {name}", problem, "forget it, so that `undo` stops short of it", forget)
    if section == "libraries" and entry["divisions"]:
        return Fault(f"grid {name}", problem, "derive it again", partial(_grid, stores, key, entry))
    if section == "libraries":
        source, removal = entry["source"] or "its source", f"compsieve remove library {shlex.quote(name)}"
        remedy = f'add {source} again as "{name}", which keeps its screens, or run `{removal}`'
        if versions.previous(stores.files, key):
            remedy = f"run `compsieve undo {shlex.quote(name)}`, and join the last measurements again"
        return Fault(f"library {name}", problem, remedy)
    subject = f"screen {key} of {name}" if section in ("screens", "systems") else f"{section} of {name}"
    if not library["divisions"] and not stores.files.intact(library):
        return Fault(subject, problem, f'mend the library "{name}" first')
    remedy = "derive it again or, failing that, forget it"
    return Fault(subject, problem, remedy, partial(_derive, stores, section, key, entry))


def _rewrite(stores: Stores) -> None:
    with stores.files.editing():
        pass


def _derive(stores: Stores, section: str, key: str, entry: Entry) -> str:
    if section == "systems":  # they are part of their screen
        entry = stores.files.manifest()["screens"][key]
    why = "this version chooses differently, and its choice is recorded as a new screen"
    try:
        stored = stores.project.load(entry["library"], stores.files.manifest()["libraries"][entry["library"]])
        _REBUILDS[section](stores, stored, key, entry)
    except StoreError:
        raise
    except CompsieveError as error:
        # Scores can be had again at any time, but a screen is the record of a choice.
        if section in ("screens", "systems") and not isinstance(error, _UnderivableError):
            raise StoreError(f"{error}; then repair again, or run `compsieve remove screen {key}`") from error
        why = str(error)
    if stores.project.has(section, key):
        return "derived it again"
    if section == "studies":  # a part of a study would pass for the whole
        studies = stores.files.manifest()["studies"]
        for part in [part for part, other in studies.items() if other["study"] == entry["study"] and part != key]:
            stores.project.remove(section, part)
    stores.project.remove("screens" if section == "systems" else section, key)
    how = {name: entry[name] for name in ("model", "mode", "concepts", "concept", "parameters") if name in entry}
    return f"forgot it ({why})" + "".join(f"; {name}: {value}" for name, value in how.items())


def _grid(stores: Stores, key: str, entry: Entry) -> None:
    """Of a large grid, SQL sees the rows that results refer to."""
    project, manifest = stores.project, stores.files.manifest()
    stored = project.load(key, entry)
    samples = all_samples(stored)
    if samples is None and isinstance(stored.data, Grid):
        results = [one for section in ("scores", "screens") for one in manifest[section].values()]
        tables = [stores.files.read(one) for one in results if one["library"] == key]
        rows = [np.empty(0, np.int64), *(table["row"].to_numpy() for table in tables if table)]
        samples = stored.data.library(np.unique(np.concatenate(rows)))
    project.record(stored, samples=samples)


def _scores(stores: Stores, stored: Stored, key: str, entry: Entry) -> None:
    model = stores.catalogue.resolve(_same_model(stores, entry), entry["mode"])
    method = Scoring(
        model, Mode(entry["mode"]), (entry["concept"],), PromptOptions.parse(**json.loads(entry["options"]))
    )
    samples = _samples(stores, stored)
    stores.project.record(stored, score(stores, stored, samples, method)[1], samples)


def _prompts(stores: Stores, stored: Stored, key: str, entry: Entry) -> None:
    samples = _samples(stores, stored)
    texts = composition_prompts(samples, PromptOptions.parse(**json.loads(entry["options"])))
    item = Item("prompts", key, entry, pa.table({"row": samples.rows, "text": texts}), stored.size)
    stores.project.record(stored, [item], samples)


def _screen(stores: Stores, stored: Stored, key: str, entry: Entry) -> None:
    """The same picks have the same key, so running it again replaces the file."""
    options = json.loads(entry["parameters"]) | json.loads(entry["options"])
    if "learn_from" in options or "pending" in options:
        raise _UnderivableError("it drew on other libraries or pending samples, so run `compsieve suggest` again")
    if entry["method"] == "suggest" and entry.get("digest") != stored.digest:
        raise _UnderivableError("measurements have been joined since, which would give another batch")
    options.pop("measured", None)
    options.pop("unknown_elements", None)
    run = suggest if entry["method"] == "suggest" else screen
    with keeping_order(stores.files):
        run(stores, stored, model=_same_model(stores, entry), mode=entry["mode"], concepts=entry["concepts"], **options)


def _study(stores: Stores, stored: Stored, key: str, entry: Entry) -> None:
    raise _UnderivableError("run `compsieve study` again")


def _same_model(stores: Stores, entry: Entry) -> str:
    name = entry["model"]
    known = name == DEFAULT_MODEL or stores.cache.model(name)  # resolving any other would ask the hub
    if not known or stores.catalogue.resolve(name).fingerprint != entry["fingerprint"]:
        raise _UnderivableError(f"{name} has since been changed or removed")
    return name


def _samples(stores: Stores, stored: Stored) -> Library:
    if isinstance(stored.data, Library):
        return stored.data
    kept = stores.project.read("libraries", stored.key)
    if kept is None:
        raise DamageError(f'the grid "{stored.name}" must be mended first')
    return stored.data.library(kept["row"].to_numpy())


_REBUILDS: dict[str, Callable[[Stores, Stored, str, Entry], None]] = {
    "prompts": _prompts,
    "scores": _scores,
    "screens": _screen,
    "systems": _screen,
    "studies": _study,
}
