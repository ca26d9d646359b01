"""Finds statements in the user's files, and adds lines to them. No other byte is changed."""
