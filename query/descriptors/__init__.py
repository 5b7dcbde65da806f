"""The second paper's choice of two concepts for a metric."""
