"""Fetching abstracts from arXiv, OpenAlex and Scopus."""
