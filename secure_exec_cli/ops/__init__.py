"""The framework of ops, which are the only way out of a VM. `gates/` and `compute/` hold the ops."""
