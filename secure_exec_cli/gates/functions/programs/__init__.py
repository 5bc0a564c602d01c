"""Host functions that other programs answer: the policy's `[functions]` and `[mcp]`."""
