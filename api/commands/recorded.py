"""Screens that were recorded earlier, read back without any model."""

import json
from dataclasses import fields
from typing import TYPE_CHECKING

import numpy as np

from compsieve.api.results.screen import Screen
from compsieve.api.results.sentences import OUTDATED, cautions
from compsieve.query.evaluation.chance import Evaluation
from compsieve.query.scoring import stored_scores
from compsieve.query.selection import STORED_GRID, Selection, allowed
from compsieve.store.errors import StoreError
from compsieve.store.model.constraints import Constraints
from compsieve.store.model.grid import Grid
from compsieve.store.model.library import Library
from compsieve.store.workspace.history import by_recency

if TYPE_CHECKING:
    from compsieve.api.workspace import Workspace


def recorded(workspace: "Workspace", screen: str) -> Screen:
    """A recorded screen, with its latest evaluation."""
    manifest, project = workspace.files.manifest(), workspace.project
    entry = project.screen(screen)
    stored = project.load(entry["library"], manifest["libraries"][entry["library"]])
    damaged = StoreError(f'the results of screen {screen} are damaged: screen "{stored.name}" again in the same way')
    picks = project.read("screens", screen)
    if picks is None:
        raise damaged
    parameters = json.loads(entry["parameters"])
    systems = project.read("systems", screen)
    if "systems" in parameters and systems is None:
        raise damaged
    if isinstance(stored.data, Grid) and (entry["candidates"] > STORED_GRID or systems):
        samples = stored.data.library(np.unique((systems or picks)["row"].to_numpy()))
    elif systems and isinstance(stored.data, Library):  # a grid that has been measured since
        samples = stored.data.take(np.unique(systems["row"].to_numpy()) - 1)
    else:
        constraints = Constraints.taken_from(dict(parameters))
        samples = allowed(stored.data, constraints, entry["mode"])
    scores = stored_scores(project, entry, samples.rows)
    if scores is None:
        raise damaged
    selection = Selection(
        samples, entry["candidates"], scores, picks.drop_columns(["similarity_a", "similarity_b"]), [], systems
    )
    judged = [one for one in by_recency(workspace.files, manifest["evaluations"]).values() if one["screen"] == screen]
    evaluation = Evaluation(**{field.name: judged[-1][field.name] for field in fields(Evaluation)}) if judged else None
    record = workspace.cache.model(entry["model"])
    rare = record.rare_elements if record and record.fingerprint == entry["fingerprint"] else {}
    notes = cautions(selection, entry["method"], entry["model"], rare)
    if entry.get("digest", stored.digest) != stored.digest:  # only a suggestion has one
        notes.insert(0, OUTDATED)
    return Screen(
        id=screen,
        library=stored.name,
        model=entry["model"],
        fingerprint=entry["fingerprint"],
        mode=entry["mode"],
        concepts=tuple(entry["concepts"]),
        method=entry["method"],
        encoded=0,
        evaluation=evaluation,
        metric=evaluation.metric if evaluation else parameters.get("metric"),
        goal=evaluation.goal if evaluation else parameters.get("goal") if "metric" in parameters else None,
        reading="",
        notes=tuple(notes),
        selection=selection,
    )
