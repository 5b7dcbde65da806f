"""What it takes to repeat a screen or a study."""

import json
from collections.abc import Collection

from compsieve.api.results.screen import Screen
from compsieve.api.results.study import Study
from compsieve.store.workspace.manifest import Entry, Manifest

Facts = list[tuple[str, str]]

_LISTED_LIBRARIES = 100


def screen_provenance(screen: Screen, manifest: Manifest, presented: Collection[str]) -> Facts:
    entry = manifest["screens"][screen.id]
    return [
        ("Screen", f"{screen.id}, recorded {_when(entry)}"),
        ("Data", _data(manifest["libraries"][entry["library"]])),
        ("Model", f"{screen.model}, fingerprint {screen.fingerprint}"),
        ("Repeat in Python", _call(screen, entry, manifest, presented)),
    ]


def study_provenance(study: Study, manifest: Manifest) -> Facts:
    entries = [entry for entry in manifest["studies"].values() if entry["study"] == study.id]
    models = study.to_frame()[["model", "fingerprint", "mode", "options"]].drop_duplicates().to_numpy()
    return [
        ("Study", f"{study.id}, recorded {_when(entries[0])}"),
        *(("Data", _data(manifest["libraries"][entry["library"]])) for entry in entries[:_LISTED_LIBRARIES]),
        *(
            ("Model", f"{name}, fingerprint {fingerprint}, mode {mode}" + f", options {options}" * (options != "{}"))
            for name, fingerprint, mode, options in models
        ),
        ("Every pair and seed", f"FROM studies WHERE study = '{study.id}'"),
    ]


def _when(entry: Entry) -> str:
    return f"{entry['created'][:16].replace('T', ' ')} UTC by compsieve {entry['version']}"


def _data(library: Entry) -> str:
    if library["divisions"]:
        return f"every composition of {'-'.join(library['elements'])} in steps of {100 / library['divisions']:g} at.%"
    source = f", read from {library['source']}" if library["source"] else ""
    return f"{library['name']}{source}; SHA-256 of its values {library['digest']}"


def _call(screen: Screen, entry: Entry, manifest: Manifest, presented: Collection[str]) -> str:
    """The Python call, with every option that shaped the selection."""
    library, parameters = manifest["libraries"][entry["library"]], json.loads(entry["parameters"])
    keywords = {"step": 100 / library["divisions"]} if library["divisions"] else {}
    keywords |= {"model": screen.model, "mode": screen.mode, "concepts": list(screen.concepts)}
    keywords |= json.loads(entry["options"]) | {name: value for name, value in parameters.items() if name != "measured"}
    if screen.evaluation and screen.method != "suggest":
        keywords |= {"metric": screen.evaluation.metric, "goal": screen.evaluation.goal}
    names = {other["digest"]: other["name"] for other in manifest["libraries"].values() if other["name"] in presented}
    for name in {"learn_from", "pending"} & set(parameters):
        keywords[name] = [
            one if isinstance(one, int) else names.get(one, f"<the samples with SHA-256 {one}>")
            for one in parameters[name]
        ]
    source = "-".join(library["elements"]) if library["divisions"] else screen.library
    arguments = ", ".join([repr(source), *(f"{name}={value!r}" for name, value in keywords.items())])
    return f"Workspace().{'suggest' if screen.method == 'suggest' else 'screen'}({arguments})"
