"""Fetching the npm packages that a policy names, before a run starts."""
