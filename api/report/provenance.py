"""What it takes to repeat a screen or a study."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from compsieve.api.results.literature import corpus_name
from compsieve.api.results.model_names import without_folder
from compsieve.api.results.screen import Screen
from compsieve.api.results.study import Study
from compsieve.api.stores import Stores
from compsieve.store.model.method import Method
from compsieve.store.workspace.libraries import LibraryRecord, library_records
from compsieve.store.workspace.predictions import latest_prediction
from compsieve.store.workspace.screens import ScreenRecord
from compsieve.store.workspace.studies import StudyRecord

Facts = list[tuple[str, str]]
Libraries = Mapping[str, LibraryRecord]

_LISTED_LIBRARIES = 100
_IMPORT = "from compsieve.api import Workspace"
_METHOD = ["model", "fingerprint", "mode", "options"]
_FOUND_NOT_GIVEN = ("measured", "unknown_elements")


def screen_provenance(screen: Screen, libraries: Libraries, presented: Collection[str]) -> Facts:
    """`presented` holds the names of the libraries that may be named."""
    topic = screen.record.topic
    papers = [("Papers", f"{corpus_name(topic)}, fingerprint {topic.fingerprint}")] if topic else []
    return [
        ("Screen", f"{screen.id}, recorded {_when(screen.record)}"),
        ("Data", _data(libraries[screen.record.library])),
        ("Model", f"{screen.model}, fingerprint {screen.fingerprint}"),
        *papers,
        ("Repeat in Python", f"{_IMPORT}; {_call(screen, libraries, presented)}"),
    ]


def map_provenance(stores: Stores, key: str) -> Facts:
    """For the latest predictions of the library with this key."""
    library, record = library_records(stores.files)[key], latest_prediction(stores.files, key)
    assert record is not None
    keywords = {"metric": record.metric, **record.options, "model": without_folder(record.options["model"])}
    arguments = ", ".join([repr(library.name), *(f"{name}={value!r}" for name, value in keywords.items() if value)])
    return [("Data", _data(library)), ("Repeat in Python", f"{_IMPORT}; Workspace().predict({arguments})")]


def study_provenance(study: Study, record: StudyRecord, libraries: Libraries) -> Facts:
    views = {"studies": study.results, "model_errors": study.errors, "replays": study.replays}
    rows = (row for table in views.values() for row in table.select(_METHOD).to_pylist())
    models = dict.fromkeys(tuple(row.values()) for row in rows if row["model"])
    return [
        ("Study", f"{study.id}, recorded {_when(record)}"),
        *(("Data", _data(libraries[key])) for key in record.libraries[:_LISTED_LIBRARIES]),
        *(("Model", _study_model(*model)) for model in models),
        *(("Every row", f"FROM {view} WHERE study = '{study.id}'") for view, table in views.items() if len(table)),
    ]


def _when(record: ScreenRecord | StudyRecord) -> str:
    return f"{record.created[:16].replace('T', ' ')} UTC by compsieve {record.version}"


def _study_model(name: str, fingerprint: str, mode: str, options: str) -> str:
    model = f"{name}, fingerprint {fingerprint}, mode {mode}"
    return model if options == "{}" else f"{model}, options {options}"


def _data(library: LibraryRecord) -> str:
    if library.divisions:
        return f"every composition of {'-'.join(library.elements)} in steps of {100 / library.divisions:g} at.%"
    source = f", read from {library.source}" if library.source else ""
    return f"{library.name}{source}; SHA-256 of its values {library.digest}"


def _call(screen: Screen, libraries: Libraries, presented: Collection[str]) -> str:
    """The Python call, with every option that shaped the selection."""
    library = libraries[screen.record.library]
    parameters = screen.record.parameters.given()
    keywords: dict[str, Any] = {"step": 100 / library.divisions} if library.divisions else {}
    keywords |= {"model": screen.model, "mode": str(screen.mode), "concepts": list(screen.concepts)}
    keywords |= json.loads(screen.record.embedding.options)
    keywords |= {name: value for name, value in sorted(parameters.items()) if name not in _FOUND_NOT_GIVEN}
    if objectives := keywords.pop("objectives", None):
        keywords |= {"metric": [metric for metric, _ in objectives], "goal": [goal for _, goal in objectives]}
    if screen.phrase:
        keywords["for_metric"] = keywords.pop("phrase")
    elif screen.method is not Method.FRONTS:
        keywords["no_phrase"] = True  # or one that was given since would be used
    if screen.method is Method.SUGGEST and "learn_from" not in parameters:
        keywords["no_learn_from"] = True  # likewise
    if screen.evaluation and screen.method is not Method.SUGGEST:
        keywords |= {"metric": screen.evaluation.metric, "goal": str(screen.evaluation.goal)}
    names = {other.digest: other.name for other in libraries.values() if other.name in presented}
    for name in {"learn_from", "pending"} & set(parameters):
        keywords[name] = [
            one if isinstance(one, int) else names.get(one, f"<the samples with SHA-256 {one}>")
            for one in parameters[name]
        ]
    source = "-".join(library.elements) if library.divisions else screen.library
    arguments = ", ".join([repr(source), *(f"{name}={value!r}" for name, value in keywords.items())])
    return f"Workspace().{'suggest' if screen.method is Method.SUGGEST else 'screen'}({arguments})"
