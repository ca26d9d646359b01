"""`compile_commands.json`, the format that `ninja -t compdb` prints as well."""

import json
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from hmppbuild.driver.compile_db.steps import Command, commands_of
from hmppbuild.errors import UserError
from hmppbuild.paths import absolute


def read_database(data: bytes, path: Path) -> list[Command]:
    """`path` is where the data is from. A relative `directory` starts beside it."""
    try:
        return list(commands_in(_entries(data), path.parent))
    except (LookupError, TypeError, ValueError, RecursionError) as error:
        raise UserError(
            f"{path} is not a compile database ({type(error).__name__}: {error}); have the build "
            "write it again, as CMake does with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON."
        ) from error


def named_files(data: bytes, path: Path) -> list[Path]:
    """The `file` of each entry, in data that `read_database` has taken."""
    return [
        absolute(entry["file"], path.parent / entry["directory"])
        for entry in _entries(data)
        if isinstance(entry.get("file"), str) and "\0" not in entry["file"]
    ]


def _entries(data: bytes) -> Any:
    return json.loads(os.fsdecode(data).removeprefix("\ufeff"))


def commands_in(entries: object, start: Path) -> Iterator[Command]:
    if not isinstance(entries, list):
        raise TypeError("it is no list")
    for entry in entries:
        directory = start / entry["directory"]
        if "arguments" not in entry:
            commands = list(commands_of(entry["command"], directory))
        elif isinstance(entry["arguments"], list) and entry["arguments"]:
            commands = [Command(directory.resolve(), tuple(map(str, entry["arguments"])))]
        else:
            raise TypeError("`arguments` is no list of words")
        if "environment" in entry:
            environment = dict(entry["environment"])
            commands = [replace(command, environment=environment) for command in commands]
        yield from commands
