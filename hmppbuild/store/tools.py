"""The tools that a build or a run can be asked for."""

import os
from collections.abc import Iterable
from enum import Enum

from hmppbuild.errors import UsageError


class Tool(Enum):
    """The static analysis or one of the profilers, by the name under which a user asks for it."""

    WIZARD = "wizard"
    GPROF = "gprof"
    SAMPLER = "sampler"
    HEAP = "heap"
    PERFANALYZER = "perfanalyzer"


def parse_tools(text: str) -> frozenset[Tool]:
    """Read a list such as `wizard,gprof`. CMake's semicolons part it too."""
    known = {tool.value: tool for tool in Tool}
    names = text.replace("analyser", "analyzer").replace(";", " ").replace(",", " ").split()
    for name in names:
        if name not in known:
            raise UsageError(f"this version has no tool {name!r}; choose from {', '.join(known)}.")
    return frozenset(known[name] for name in names)


def spell_tools(tools: Iterable[Tool]) -> str:
    return ",".join(sorted(tool.value for tool in tools))


def chosen_tools(given: str | None) -> frozenset[Tool]:
    """Those of `--tools`, else of `HMPP_TOOLS`. Empty when the user chose none."""
    return parse_tools(os.environ.get("HMPP_TOOLS", "") if given is None else given)
