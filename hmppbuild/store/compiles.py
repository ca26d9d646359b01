"""How one unit is compiled, and the record that the launcher leaves of it.

The launcher imports this for every compile. Named tuples stand in for frozen dataclasses in all
that it imports before the compiler starts, since `dataclasses` alone would double its start-up.
"""

from pathlib import Path
from typing import Any, NamedTuple

from hmppbuild.errors import UserError
from hmppbuild.language import Language

FORMAT = 1


class Compile(NamedTuple):
    """Only what decides the unit's meaning, so that equal units have equal compiles."""

    source: Path
    output: Path
    """The object, or the program where one command compiles and links."""
    language: Language
    directory: Path
    compiler: str
    """Its path, with no wrapper in front. Empty when `analyze` found none."""
    flags: tuple[str, ...]
    """Response files are expanded, and all that writes a file or steers the link is gone."""
    environment: tuple[tuple[str, str], ...] = ()
    """The few variables that steer the preprocessor."""
    search: tuple[Path, ...] = ()
    """Trees in which to look for a header that the flags do not lead to."""
    guessed: bool = False
    """No build gave the flags, so those that the text calls for may be missing."""


def encode_compile(compile: Compile) -> dict[str, object]:
    return {
        "source": str(compile.source),
        "output": str(compile.output),
        "language": compile.language.value,
        "directory": str(compile.directory),
        "compiler": compile.compiler,
        "flags": compile.flags,
        "environment": dict(compile.environment),
        "search": list(map(str, compile.search)),
        "guessed": compile.guessed,
    }


def decode_compile(entry: Any) -> Compile:
    return Compile(
        Path(entry["source"]),
        Path(entry["output"]),
        Language(entry["language"]),
        Path(entry["directory"]),
        str(entry["compiler"]),
        tuple(map(str, entry["flags"])),
        tuple((name, str(value)) for name, value in dict(entry["environment"]).items()),
        tuple(map(Path, entry["search"])),
        bool(entry.get("guessed")),
    )


def check_format(entry: Any, path: Path) -> None:
    if entry["format"] > FORMAT:
        raise UserError(
            f"{path} has format {entry['format']}, and this version reads up to {FORMAT}; "
            f"upgrade hmppbuild, or delete {path.parent} and build again."
        )
