"""Writes the directives that judged loops need, as a diff. In doubt a loop is refused."""
