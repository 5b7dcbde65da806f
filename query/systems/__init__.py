"""Which systems of a few elements from a palette are most worth making."""
