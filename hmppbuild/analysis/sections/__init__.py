"""What a piece of code reads, writes and computes."""
