"""Prints an offload plan as directives, and edits the sources into a diff."""
