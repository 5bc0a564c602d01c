"""Turns source text into JavaScript for the VM, and positions in that JavaScript back again."""
