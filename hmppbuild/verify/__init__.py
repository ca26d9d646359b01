"""`hmppbuild verify`: builds and runs scratch copies of a project, once for each check."""
