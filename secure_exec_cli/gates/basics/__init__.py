"""What every run has: its clock, its streams, its sources, its start and its end."""
