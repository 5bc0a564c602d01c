"""What a snippet may do, as frozen values and pure decisions. `load/` makes the values from TOML."""
