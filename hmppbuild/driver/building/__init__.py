"""Puts the launcher into a build command or a compile line that does not name it."""
