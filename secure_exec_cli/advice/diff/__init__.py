"""What one policy allows that another does not. `compare.py` is the entrance."""
