"""Finding what would go wrong in a source, without running it."""
