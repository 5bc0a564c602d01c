"""A program and its source: from the one to the other, and positions in both."""
