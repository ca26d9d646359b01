"""Dataclasses to JSON files and back, with every type checked by msgspec.

The standard library reads and writes the text, because msgspec refuses the lone surrogates that
stand for the bytes of a file name that is not UTF-8. Keys that a class lacks are ignored.
"""

import json
from pathlib import Path
from typing import TypeVar

import msgspec

from hmppbuild.store.atomic import write_atomically

T = TypeVar("T")
MALFORMED = (LookupError, TypeError, ValueError, OverflowError, RecursionError)
"""What reading a damaged file raises."""


def write_json(path: Path, value: object, *, durable: bool = False) -> None:
    text = json.dumps(msgspec.to_builtins(value), separators=(",", ":"))
    write_atomically(path, text.encode(), durable=durable)


def read_json(path: Path, kind: type[T]) -> T:
    """Raises `OSError`, or one of `MALFORMED`."""
    return msgspec.convert(json.loads(path.read_bytes()), kind)
