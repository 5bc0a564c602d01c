"""HTTP requests, which the host makes for the snippet. `exchange.py` takes each through the gate."""
