"""What a table's columns hold: elements, formulas, ids, positions and metrics."""
