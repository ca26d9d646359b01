"""The compiler flags that change what Fortran text means."""

from hmppbuild.ir.records import record


@record
class FortranOptions:
    """The source form, default kinds and other settings that a Fortran compile's flags give."""

    fixed_form: bool = False
    line_length: int | None = None
    """Of fixed form. None is the usual 72 columns, and 0 is no limit."""
    include_dirs: tuple[str, ...] = ()
    """Absolute, or relative to the compile's working directory."""
    default_integer: int = 4
    """In bytes, like the next two. It is also the size of a default logical."""
    default_real: int = 4
    default_double: int = 8
    static_locals: bool = False
    """`-fno-automatic`: every local of a procedure that is not recursive is saved."""
    openmp: bool = False
    """Lines that begin with the sentinel `!$` are code."""
    d_lines: bool = False
    """Fixed-form lines with `D` in column 1 are code."""
    underscoring: bool = True
