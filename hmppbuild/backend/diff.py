"""Unified diffs that `patch -p1` and `git apply` both take."""

import os
import re
from difflib import diff_bytes, unified_diff

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_NEEDS_ESCAPE = re.compile(rb'[\x00-\x1f"\\\x7f]')


def diff_of(name: str, old: bytes, new: bytes) -> bytes:
    """`name` is relative to the folder in which the diff is to be applied."""
    before, after = (_spelled(side + os.fsencode(name)) for side in (b"a/", b"b/"))
    lines = diff_bytes(unified_diff, _LINE.findall(old), _LINE.findall(new), before, after)
    return b"".join(
        line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"
        for line in lines
    )


def _spelled(name: bytes) -> bytes:
    if _NEEDS_ESCAPE.search(name) or name.endswith(b" "):
        return b'"%s"' % _NEEDS_ESCAPE.sub(lambda found: b"\\%03o" % found[0][0], name)
    # Only a tab tells `patch` that a blank does not end the name.
    return name + b"\t" if b" " in name else name
