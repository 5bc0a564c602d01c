"""The WASI programs that a snippet may start."""
