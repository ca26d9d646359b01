"""What a front end made of a unit."""

from pathlib import Path
from typing import NamedTuple

from hmppbuild import ir
from hmppbuild.store.fragments import Summary


class Reading(NamedTuple):
    """A front end's result for one unit, from which the launcher writes the fragment."""

    summary: Summary
    inputs: tuple[Path, ...] = ()
    """Every file that was read, or looked for in vain."""
    body: object = None
    """As JSON values."""


def describe_gaps(unit: ir.Unit) -> tuple[str, ...]:
    return tuple(f"{Path(gap.span.file).name}:{gap.span.line}: {gap.reason}" for gap in unit.gaps)
