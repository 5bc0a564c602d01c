"""What crosses between the side that has authority and the side that has none. Both sides use it."""
