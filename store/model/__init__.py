"""Values, with no files: compositions, libraries, grids and constraints."""
