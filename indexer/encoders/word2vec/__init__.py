"""Word vectors: the bundled ones, trained ones and users' own files."""
