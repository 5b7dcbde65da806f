"""Judging a selection by the measurements."""
