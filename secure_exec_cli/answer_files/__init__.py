"""The files that hold a journal's answers: HAR 1.2, which is read and written, and TOML, which is read."""
