"""From TOML and flags to a policy's values."""
