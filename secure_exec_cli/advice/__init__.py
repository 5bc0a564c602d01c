"""What we tell people of a policy or a source. Nothing here decides access."""
