"""What `screen` and `suggest` share: reading the source, resolving the method and recording the result."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np

from compsieve.api.inputs.named import Purpose
from compsieve.api.inputs.sources import Opened, Source, SourceKeywords, open_source
from compsieve.api.notes import tell
from compsieve.api.results.screen import Screen
from compsieve.api.results.sentences import cautions
from compsieve.indexer.prompts import PromptKeywords, PromptOptions
from compsieve.indexer.ray import Cluster
from compsieve.query.evaluation.chance import Evaluation
from compsieve.query.scoring import CONCEPTS, Method
from compsieve.query.selection import Selection
from compsieve.query.target import Target
from compsieve.store.arguments import listed
from compsieve.store.errors import InputError
from compsieve.store.keys import canonical, short_key
from compsieve.store.model.constraints import Constraints
from compsieve.store.version import VERSION
from compsieve.store.workspace.history import make_latest
from compsieve.store.workspace.recording import Item
from compsieve.store.workspace.stored import Stored

if TYPE_CHECKING:
    from compsieve.api.workspace import Workspace


class JobKeywords(SourceKeywords, PromptKeywords, total=False):
    bounds: Mapping[str, Any] | Sequence[str] | None
    """In at.%: {"Pt": (10, 40)} or ["Pt=10:40"]."""
    require: Sequence[str] | None
    max_elements: int | None
    ray: str | None
    """The address of a Ray cluster, for prompts and large grids."""


@dataclass(frozen=True)
class Job:
    """Nothing is stored before `finish`, so a job that fails leaves the workspace as it was."""

    workspace: "Workspace"
    opened: Opened
    constraints: Constraints
    prompt: PromptOptions
    cluster: Cluster | None

    @classmethod
    def open(cls, workspace: "Workspace", source: Source, purpose: Purpose, /, **options: Unpack[JobKeywords]) -> Self:
        rest: dict[str, Any] = dict(options)
        constraints = Constraints.taken_from(rest)
        prompt = PromptOptions.taken_from(rest)
        cluster = Cluster(address) if (address := rest.pop("ray", None)) else None
        opened = open_source(workspace.project, source, purpose, **rest)
        constraints.check(opened.stored.data.elements)
        tell(opened.summary, opened.warnings)
        return cls(workspace, opened, constraints, prompt, cluster)

    @property
    def stored(self) -> Stored:
        return self.opened.stored

    def telling(self, summary: str, warnings: Sequence[str] = ()) -> Self:
        """Tell the user now, and keep it for the result, which is all that a client over HTTP gets."""
        tell(summary, warnings)
        said = f"{self.opened.summary}\n{summary}".strip()
        return replace(self, opened=replace(self.opened, summary=said, warnings=(*self.opened.warnings, *warnings)))

    def method(self, model: str, mode: str, concepts: Sequence[str] | None) -> Method:
        pair = tuple(str(concept).strip() for concept in listed(concepts) or CONCEPTS)
        if len(pair) != 2:
            raise InputError(f"a screen needs two concepts, such as {' and '.join(CONCEPTS)}, not {len(pair)}")
        resolved = self.workspace.catalogue.resolve(os.fspath(model), mode)
        resolved.cluster = self.cluster
        return Method(resolved, mode, pair, self.prompt)

    def finish(
        self,
        method: Method,
        kind: str,
        parameters: dict[str, Any],
        selection: Selection,
        target: Target | None = None,
        evaluation: Evaluation | None = None,
    ) -> Screen:
        parameters = parameters | {name: value for name, value in self.constraints.to_json().items() if value}
        entry = {"library": self.stored.key, **method.describe(), "concepts": list(method.concepts), "method": kind}
        entry |= {"parameters": canonical(parameters), "candidates": selection.candidates}
        # The picks are part of the key: should a later version choose differently, that is another screen.
        key = short_key(entry, hashlib.sha256(selection.picks["row"].to_numpy().data).hexdigest())
        if kind == "suggest":  # its predictions change when a measurement is corrected, even if the picks do not
            key, entry["digest"] = short_key(key, self.stored.digest), self.stored.digest
        a, b = np.array(selection.scores[selection.positions].T)
        picks = selection.picks.append_column("similarity_a", [a]).append_column("similarity_b", [b])
        items = [*selection.items, Item("screens", key, entry | {"version": VERSION}, picks)]
        if selection.systems is not None:
            items.append(Item("systems", key, {"screen": key}, selection.systems))
        if evaluation:
            judged = short_key(key, evaluation.metric, evaluation.goal)
            items.append(Item("evaluations", judged, {"screen": key, **asdict(evaluation)}))
        notes = self.workspace.project.record(self.stored, items, selection.samples)
        asked = [(item.section, item.key) for item in items if item.section in ("screens", "evaluations")]
        make_latest(self.workspace.files, self.workspace.files.manifest(), asked)
        notes += cautions(selection, kind, method.model.name, method.model.record.rare_elements)
        tell("", notes)
        return Screen(
            id=key,
            library=self.stored.name,
            model=method.model.name,
            fingerprint=method.model.fingerprint,
            mode=method.mode,
            concepts=method.concepts,
            method=kind,
            encoded=method.model.encoded,
            evaluation=evaluation,
            metric=target and target[0],
            goal=target and target[1],
            reading=self.opened.summary,
            notes=(*self.opened.warnings, *notes),
            selection=selection,
        )
