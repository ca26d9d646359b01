"""The checks of `hmppbuild verify`, one to a file."""
