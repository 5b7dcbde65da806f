"""Replies that can be given again, for as long as neither the workspace nor the model has changed."""

from typing import NamedTuple

from compsieve.api.results.screen import Screen
from compsieve.store.workspace.history import make_latest
from compsieve.store.workspace.manifest import Manifest, WorkspaceFiles

_MOST_REPLIES = 64
_LARGEST_BYTES = 2**19


class _Reply(NamedTuple):
    manifest: Manifest
    content: bytes
    records: list[tuple[str, str]]
    """The section and key of the screen, and of its evaluation."""


class Remembered:
    def __init__(self, files: WorkspaceFiles) -> None:
        self._files = files
        self._replies: dict[tuple[str, str], _Reply] = {}  # by request and fingerprint

    def repeat(self, request: str, fingerprint: str, manifest: Manifest) -> bytes | None:
        reply = self._replies.get((request, fingerprint))
        if reply is None or reply.manifest is not manifest:
            return None
        make_latest(self._files, manifest, reply.records)  # as screening again would
        return reply.content

    def keep(self, request: str, manifest: Manifest, screen: Screen, content: bytes) -> None:
        """`manifest` must have been read before any data, so that a change in between only makes the reply unusable."""
        if screen.encoded or len(content) > _LARGEST_BYTES:
            return
        judged = screen.evaluation and (screen.id, screen.evaluation.metric, screen.evaluation.goal)
        evaluations = [k for k, e in manifest["evaluations"].items() if (e["screen"], e["metric"], e["goal"]) == judged]
        records = [("screens", screen.id), *(("evaluations", key) for key in evaluations)]
        if len(self._replies) >= _MOST_REPLIES:
            self._replies.clear()
        self._replies[request, screen.fingerprint] = _Reply(manifest, content, records)
