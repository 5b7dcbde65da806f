"""Transformers from the hub or from a folder."""
