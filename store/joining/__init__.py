"""A table of measurements in, readings of a library's samples out."""
