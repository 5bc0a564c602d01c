"""WASI preview 1, answered by the same gates and budgets as a snippet's ops."""
