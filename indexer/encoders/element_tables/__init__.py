"""Element vectors that come from a table and not from text."""
