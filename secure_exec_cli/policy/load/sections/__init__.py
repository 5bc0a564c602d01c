"""One file for each top-level key of a policy. `table.py` lists them."""
