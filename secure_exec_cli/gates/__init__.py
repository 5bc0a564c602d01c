"""All that has authority. Every effect of a snippet is an op that is answered here."""
