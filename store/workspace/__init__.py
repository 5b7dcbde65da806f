"""A project's libraries and results on disk. No other code sees the manifest."""

from .manifest import WorkspaceFiles

__all__ = ["WorkspaceFiles"]
