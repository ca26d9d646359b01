"""Leads from a precompiled header back to its text, which is all that `-E` can read.

Meson compiles with `-include all.h`, and has only `all.h.gch` or `all.h.pch` on the include path.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from hmppbuild.launcher.flags import FlagRole, read_arguments
from hmppbuild.paths import absolute
from hmppbuild.store.compiles import Compile


def precompiled_by(words: Sequence[str], directory: Path) -> Iterator[tuple[Path, Path]]:
    """The precompiled header that a command makes, if any, with its source."""
    arguments = list(read_arguments(words[1:]))
    outputs = [item.value for item in arguments if item.role is FlagRole.OUTPUT]
    inputs = [item.value for item in arguments if item.role is FlagRole.INPUT]
    if inputs and outputs and outputs[-1].endswith((".gch", ".pch")):
        yield absolute(outputs[-1], directory), absolute(inputs[-1], directory)


def with_header_text(compile: Compile, headers: Mapping[Path, Path]) -> Compile:
    arguments = list(read_arguments(compile.flags)) if headers else []
    folders = [
        compile.directory,
        *(compile.directory / a.value for a in arguments if a.name == "-I"),
    ]
    flags: list[str] = []
    for argument in arguments:
        paths = []
        if argument.name == "-include":
            paths = [absolute(f"{argument.value}.gch", folder) for folder in folders]
        elif argument.name == "-include-pch":
            paths = [absolute(argument.value, compile.directory)]
        header = next((headers[path] for path in paths if path in headers), None)
        # CMake keeps the text beside the precompiled form, and precompiles an empty file.
        is_text = header and header.suffix not in (".c", ".cxx")
        flags += ("-include", str(header)) if is_text else argument.words
    return compile._replace(flags=tuple(flags)) if headers else compile
