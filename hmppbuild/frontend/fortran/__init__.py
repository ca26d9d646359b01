"""The Fortran front end. It has two phases, because names resolve across files.

`parse` runs beside the compiler and `lower` in the report step. Each loads only its own half.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from hmppbuild.frontend.fortran import syntax
from hmppbuild.frontend.fortran.options import FortranOptions

if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path

    from hmppbuild import ir

__all__ = ["FortranOptions", "interfaces", "lower", "parse", "syntax"]


def parse(text: str, source: Path, directory: Path, options: FortranOptions) -> syntax.SourceFile:
    """Read a file's text, or the compiler's `-E` output for it. Bad Fortran raises nothing.

    `directory` is the compile's working directory.
    """
    from hmppbuild.frontend.fortran.parsing.file import parse_file

    return parse_file(text, source, directory, options)


def interfaces(file: syntax.SourceFile) -> tuple[syntax.Module, ...]:
    """Return what other files need of this one's modules."""

    def outline(procedure: syntax.Procedure) -> syntax.Procedure:
        entries = tuple(
            item
            for item in procedure.body
            if isinstance(item, syntax.Statement) and item.verb is syntax.Verb.ENTRY
        )
        return replace(procedure, body=entries, contained=())

    return tuple(
        replace(module, procedures=tuple(map(outline, module.procedures)))
        for module in file.modules
    )


def lower(file: syntax.SourceFile, modules: Mapping[str, syntax.Module]) -> ir.Unit:
    """Resolve the file's names and build its IR. Only the modules that it needs are looked up."""
    from hmppbuild.frontend.fortran.lowering.unit import lower_file

    return lower_file(file, modules)
