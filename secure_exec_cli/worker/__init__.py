"""The confined process in which snippets run."""
