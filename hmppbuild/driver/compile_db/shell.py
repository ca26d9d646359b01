"""Splits the shell commands that build systems write. Nothing is expanded or run.

`shlex` will not do: it keeps the backslash of `"\\$"`, which is how CMake quotes a dollar.
"""

import re

_QUOTED = r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)"""
_TOKEN = re.compile(rf"""(?P<end>[;&|\n]+)|(?:[^ \t\n;&|'"\\]|{_QUOTED})+""", re.DOTALL)
_PIECE = re.compile(_QUOTED, re.DOTALL)
_ESCAPED_IN_QUOTES = re.compile(r'\\([$`"\\])')


def simple_commands(line: str) -> list[list[str]]:
    commands: list[list[str]] = [[]]
    for token in _TOKEN.finditer(line):
        if token["end"]:
            commands.append([])
        else:
            commands[-1].append(_PIECE.sub(_unquote, token[0]))
    return [words for words in commands if words]


def _unquote(piece: re.Match[str]) -> str:
    single, double, escaped = piece.groups()
    if double is not None:
        return _ESCAPED_IN_QUOTES.sub(r"\1", double)
    return escaped or single
