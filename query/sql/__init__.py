"""The SQL views and macros."""
