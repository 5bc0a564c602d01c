"""Files: scratch in memory, and the host folders that the policy mounts."""
