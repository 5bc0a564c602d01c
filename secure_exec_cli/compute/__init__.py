"""Ops that only compute. They have no authority, so all that matters here is that each is bounded."""
