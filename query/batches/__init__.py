"""Choosing a set number of samples: the first batch and the later ones."""
