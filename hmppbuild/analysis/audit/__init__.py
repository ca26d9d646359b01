"""Audits the directives that a program already has. No verdict rests on an audit."""
