"""C's tokens. Any character that starts none is a token by itself, so cutting text never fails."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from hmppbuild.frontend.c.alignment import TokenOrigin

QUOTED = r""""(?:[^"\\\n]|\\[\s\S])*+"|'(?:[^'\\\n]|\\[\s\S])*+'"""
COMMENT = r"/\*[\s\S]*?(?:\*/|\Z)|//(?:[^\n\\]|\\\n?)*+"
_LETTER = r"[^\x00-\x23\x25-\x2f\x3a-\x40\x5b-\x5e\x60\x7b-\x7f]"
TOKEN = re.compile(
    r"[(){}\[\];,?~]"
    r"|\.?[0-9](?:[eEpP][+-]|'(?=\w\w*+(?!'))|[\w.])*+"
    rf"|(?:u8|[LuU])?(?:{QUOTED})"
    rf"|(?:{_LETTER}++|\\u[0-9a-fA-F]{{4}}|\\U000[0-9a-fA-F]{{5}})++"
    r"|\.\.\.|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||[-+*/%&|^<>=!]=|<:|:>|<%|%>|\S"
)
_UNIVERSAL = re.compile(r"\\u(\w{4})|\\U(\w{8})")
_DIGRAPHS = {"<:": "[", ":>": "]", "<%": "{", "%>": "}"}
_BRACKETS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_STRAY_BYTES = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}


@dataclass(slots=True)
class Token:
    """One token of preprocessed C, with its position there and its origin in the source."""

    value: str
    offset: int
    """In its row."""
    row: int
    """The line of the preprocessed text."""
    type: str = ""
    """pycparser's name for its class, which the scrubber sets."""
    origin: TokenOrigin | None = None


def canonical(spelling: str) -> str:
    """Undo digraphs, and the escapes in which gcc writes names that are not ASCII."""
    if "\\" in spelling and spelling[-1] not in "\"'":
        return _UNIVERSAL.sub(lambda match: chr(int(match[1] or match[2], 16)), spelling)
    return _DIGRAPHS.get(spelling, spelling)


def printable(text: str) -> str:
    """Read the bytes that were not UTF-8 as Latin-1."""
    return text if text.isascii() else text.translate(_STRAY_BYTES)


def is_word(value: str) -> bool:
    return value.isidentifier() or ("$" in value and value.replace("$", "_").isidentifier())


def closer(values: Sequence[str], opener: int) -> int:
    """Return the index of the bracket that closes the one at `opener`, or else the last index."""
    depth = 0
    for index in range(opener, len(values)):
        depth += _BRACKETS.get(values[index], 0)
        if depth <= 0:
            return index
    return len(values) - 1
