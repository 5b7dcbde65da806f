"""SQL's way to the workspace and the cache."""
