"""Each option, declared once for Python, the command line and HTTP. Nothing here imports a heavy library."""
