"""Undoing what esbuild changes in a program's meaning or its names."""
