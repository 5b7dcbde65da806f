"""Vectors in, decisions out: similarity, fronts, evaluation, descriptors, suggestions and SQL."""
