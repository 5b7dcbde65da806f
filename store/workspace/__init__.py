"""A project's libraries and results on disk. No other code sees the manifest."""
