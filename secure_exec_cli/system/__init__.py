"""Plumbing that knows nothing of snippets. Only this folder starts a process or a thread."""
