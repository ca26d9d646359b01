"""Which commands take objects, and so tell who may call the functions in them."""

from collections.abc import Sequence
from pathlib import Path

from hmppbuild.launcher import response
from hmppbuild.launcher.compilers import find_compiler
from hmppbuild.launcher.flags import FlagRole, read_arguments
from hmppbuild.launcher.invocation import Invocation, Stage, is_probe
from hmppbuild.store.links import LinkRecord


def link_of(
    words: Sequence[str], invocation: Invocation | None, directory: Path
) -> LinkRecord | None:
    if invocation and invocation.stage is not Stage.LINK:
        return None
    program, *rest = words[find_compiler(words) or 0 :]
    expanded = response.expand(rest, directory)
    if invocation:
        return LinkRecord(directory, (program, *expanded), invocation.output or directory / "a.out")
    names = [item.value for item in read_arguments(expanded) if item.role is FlagRole.INPUT]
    takes_objects = any(name.endswith((".o", ".os", ".a")) for name in names)
    if takes_objects and not any(is_probe(name, directory) for name in names):
        return LinkRecord(directory, (program, *expanded), None)
    return None
