"""Data as the scripts that carry it to the page, each named by the hash of its content."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from enum import Enum
from functools import cache
from typing import Any

from hmppbuild.report.document import keys_of
from hmppbuild.report.wording import printable

Record = dict[str, Any]
"""An object of the page's script."""

# What JSON makes of controls. An escaped backslash is matched too, so that the letter after it is
# not taken for an escape.
_ESCAPES = re.compile(r"\\(?:[\\bfr]|u00..)")
_BEYOND_ASCII = re.compile(r"[^\0-~]")


class Parts:
    """Collects the data scripts that the HTML report loads on demand, named by content hash."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        """By path in the report folder."""

    def add(self, data: object) -> str:
        """The name by which the page loads it."""
        content = f"hmppPart({literal(data)});\n".encode()
        name = digest(content)
        self.files[f"data/parts/hmpp-{name}.js"] = content
        return name


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def literal(data: object) -> str:
    """JSON in which every string is printable, so that the page need not see to that."""
    text = _ESCAPES.sub(lambda match: _spelt(match[0]), encoded(data))
    if text.isascii() and "\x7f" not in text:
        return text
    return _BEYOND_ASCII.sub(lambda match: _spelt(match[0]), text)


def record(entry: Any, /, *, without: tuple[str, ...] = (), **more: object) -> Record:
    """A dataclass's fields, with some left out and some added."""
    kind: type = type(entry)
    return {key: getattr(entry, key) for key in keys_of(kind) if key not in without} | more


def columns(records: Iterable[Mapping[str, object]]) -> dict[str, list[object]]:
    """Records with the same keys, turned so that each key is written once."""
    rows = list(records)
    return {key: [row[key] for row in rows] for key in rows[0]} if rows else {}


@cache
def _spelt(escaped: str) -> str:
    return json.dumps(printable(json.loads(f'"{escaped}"')), ensure_ascii=False)[1:-1]


def _plain(item: object) -> object:
    return item.value if isinstance(item, Enum) else record(item)


encoded = json.JSONEncoder(
    default=_plain, ensure_ascii=False, check_circular=False, separators=(",", ":")
).encode
