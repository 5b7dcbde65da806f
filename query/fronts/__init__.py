"""The papers' dual Pareto fronts, of a library, a large grid or a palette's systems."""
