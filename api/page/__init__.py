"""The page for the browser: what each of its screens shows. It computes nothing that a command does not."""
