"""The esbuild process, and what is sent to it."""
