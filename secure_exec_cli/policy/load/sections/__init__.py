"""One file for each top-level key of a policy. `draft.py` lists them."""
