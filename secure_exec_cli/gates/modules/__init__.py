"""Imports from the module roots."""
