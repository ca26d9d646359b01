"""Where a GPU kernel comes from."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class KernelSource:
    file: str
    line: int
    function: str
    loop_end: int | None = None
    """The last line of the loop that starts on `line`. None if the kernel is tied to no loop."""
