"""What to port first, and what a GPU would gain."""
