"""The compiler's flags that change what a program means."""

import os

from hmppbuild.ir.records import record

_UNSIGNED_CHAR_MACHINES = ("aarch64", "arm", "ppc", "riscv", "s390")


@record
class COptions:
    """The flags and target defaults that change what C means, such as `-fwrapv` or `-std`."""

    standard: str = ""
    """The value of `-std`."""
    strict_aliasing: bool = True
    unsigned_char: bool = os.uname().machine.startswith(_UNSIGNED_CHAR_MACHINES)
    pointer_size: int = 8
    wraps: bool = False
    """`-fwrapv`: signed arithmetic is then lowered as unsigned, and converted back."""
    short_enums: bool = False
