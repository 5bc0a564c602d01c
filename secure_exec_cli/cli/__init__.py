"""The `secure-exec` command: a thin layer over the public library.

`app.py` defines the command line, with one module in `commands/` for each command. `launcher.py` reads
its commonest forms without importing Typer. Both end in `launcher.perform`.
"""
