"""The commands. Each module has an `app`, and is imported only when one of its commands is asked for."""
