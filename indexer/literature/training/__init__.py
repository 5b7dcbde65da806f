"""Word vectors from a corpus."""
