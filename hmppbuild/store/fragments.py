"""Fragments on disk.

The launcher writes a *record* for each output before the compiler starts. Analysing one of its
compiles gives a *fragment*, which repeats the compile: either file can bring the other back.
A fragment is JSON with its body on the last line, so that the head can be read without it.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from hmppbuild.store.atomic import locked, write_atomically
from hmppbuild.store.compiles import (
    FORMAT,
    Compile,
    check_format,
    decode_compile,
    encode_compile,
)
from hmppbuild.store.formats import refuse_newer
from hmppbuild.store.tools import Tool

_RECORD = ".record.json"
_FRAGMENT = ".fragment.json"
_LOCK = ".lock"
_KEY = r"[0-9a-f]{20}(\.[0-9a-f]{12})?"
_BODY = b',\n"body":'
DAMAGE = (OSError, LookupError, TypeError, ValueError, RecursionError)


class Summary(NamedTuple):
    """What the report step needs of a unit without loading it."""

    files: tuple[str, ...] = ()
    """The user's source files that make up the unit."""
    failure: str | None = None
    """Why there is no body."""
    gaps: tuple[str, ...] = ()
    """What could not be read outside any function."""
    defines: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    """Fortran modules, like `defines`."""


class Fragment(NamedTuple):
    """The head of a unit's cached analysis: its summary, and the hashes that show it stale."""

    compile: Compile
    analyser: str
    """Tells the code that made it from any other version."""
    inputs: tuple[tuple[str, str], ...]
    """Each file that was read, with its hash."""
    summary: Summary
    digest: str
    """The hash of the body."""


class Recorded(NamedTuple):
    """The compiles that the launcher has recorded, and the records that are beyond repair."""

    compiles: list[Compile]
    lost: list[Path]
    """Damaged records that no fragment could stand in for."""


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def key_of(compile: Compile) -> str:
    """Names a unit: its output, and its source since one command may link several."""
    return f"{_output_key(compile.output)}.{digest_of(os.fsencode(compile.source))[:12]}"


def _output_key(output: Path) -> str:
    return digest_of(os.fsencode(output))[:20]


def read_fragment(path: Path) -> Fragment | None:
    """None if it is missing or damaged."""
    try:
        line, _, body = path.read_bytes().partition(_BODY)
        head = json.loads(line + b"}")
        check_format(head, path)
        if body[-1:] != b"}" or digest_of(body[:-1]) != head["digest"]:
            return None
        return Fragment(
            decode_compile(head["compile"]),
            head["analyser"],
            tuple(dict(head["inputs"]).items()),
            _decode_summary(head["summary"]),
            head["digest"],
        )
    except DAMAGE:
        return None


def write_fragment(path: Path, fragment: Fragment, body: bytes) -> None:
    head = {
        "format": FORMAT,
        "analyser": fragment.analyser,
        "compile": encode_compile(fragment.compile),
        "inputs": dict(fragment.inputs),
        "summary": fragment.summary._asdict(),
        "digest": fragment.digest,
    }
    refuse_newer(path, FORMAT)
    write_atomically(path, json.dumps(head).encode().removesuffix(b"}") + _BODY + body + b"}")


def read_body(path: Path) -> object:
    return json.loads(path.read_bytes())["body"]


class FragmentStore(NamedTuple):
    """Reads, writes and locks the compile records and fragments in a report folder."""

    folder: Path

    def record(self, compiles: Sequence[Compile], tools: Iterable[Tool] = ()) -> None:
        """Note the compiles of one command, in place of those that made its outputs before."""
        by_output: dict[Path, list[Compile]] = {}
        for compile in compiles:
            by_output.setdefault(compile.output, []).append(compile)
        for output, group in by_output.items():
            entry = {
                "format": FORMAT,
                "tools": sorted(tool.value for tool in tools),
                "compiles": list(map(encode_compile, group)),
            }
            path = self.folder / f"{_output_key(output)}{_RECORD}"
            refuse_newer(path, FORMAT)
            write_atomically(path, json.dumps(entry).encode())

    def recorded(self) -> Recorded:
        found = Recorded([], [])
        for path in self._named(_RECORD):
            try:
                entry = json.loads(path.read_bytes())
                check_format(entry, path)
                found.compiles.extend([decode_compile(item) for item in entry["compiles"]])
            except DAMAGE:
                pattern = f"{path.name.removesuffix(_RECORD)}.*{_FRAGMENT}"
                heads = filter(None, map(read_fragment, sorted(self.folder.glob(pattern))))
                if saved := [fragment.compile for fragment in heads]:
                    found.compiles.extend(saved)
                else:
                    found.lost.append(path)
        return found

    def tools(self) -> frozenset[Tool]:
        """Those that any recorded compile was made with."""
        names: set[str] = set()
        for path in self._named(_RECORD):
            with suppress(*DAMAGE):
                names.update(json.loads(path.read_bytes())["tools"])
        return frozenset(tool for tool in Tool if tool.value in names)

    def path(self, compile: Compile) -> Path:
        return self.folder / f"{key_of(compile)}{_FRAGMENT}"

    def lock(self, compile: Compile) -> AbstractContextManager[None]:
        return locked(self.folder / f"{key_of(compile)}{_LOCK}")

    def read(self, compile: Compile) -> Fragment | None:
        return read_fragment(self.path(compile))

    def write(self, fragment: Fragment, body: bytes) -> None:
        write_fragment(self.path(fragment.compile), fragment, body)

    def drop_fragments(self, keep: Iterable[Compile]) -> None:
        """Records stay: a source that is gone today may be back, with its object up to date."""
        keys = set(map(key_of, keep))
        for path in self._named(_FRAGMENT):
            if (key := path.name.removesuffix(_FRAGMENT)) not in keys:
                refuse_newer(path, FORMAT)
                path.unlink(missing_ok=True)
                (self.folder / f"{key}{_LOCK}").unlink(missing_ok=True)

    def drop_records(self) -> None:
        paths = self._named(_RECORD)
        for path in paths:
            refuse_newer(path, FORMAT)
        for path in paths:
            path.unlink(missing_ok=True)

    def _named(self, suffix: str) -> list[Path]:
        """Only files with names such as we give are ours to read and to delete."""
        paths = self.folder.glob(f"*{suffix}")
        return sorted(path for path in paths if re.fullmatch(_KEY, path.name.removesuffix(suffix)))


def _decode_summary(entry: Any) -> Summary:
    return Summary(
        tuple(entry["files"]),
        entry["failure"],
        tuple(entry["gaps"]),
        tuple(entry["defines"]),
        tuple(entry["uses"]),
    )
