"""Several objectives and limits at once: the Pareto front, and the batch that improves it most."""
