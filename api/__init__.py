"""The doors: Python, the command line, HTTP, figures and the report."""
