"""Host functions: the caller's Python, and the programs that the policy names."""
