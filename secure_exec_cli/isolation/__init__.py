"""The caller's side of all work that has no authority: where it is done, and what it may ask for."""
