"""Array sections: what a data clause or an update moves."""

from hmppbuild.ir.expressions import Expression, Integer, Place
from hmppbuild.ir.records import record


@record
class Range:
    """The subscripts of a section along one dimension. `Range()` is the whole dimension."""

    first: Expression | None = None
    count: Expression | None = None

    @property
    def is_single(self) -> bool:
        count = self.count
        return isinstance(count, Integer) and count.value == 1 and count.written is None


@record
class Section:
    """A contiguous part of an array. Its expressions are valid at one place in the source."""

    array: Place
    """A place of array or record type. In C also one of pointer type, for what it points to."""
    ranges: tuple[Range, ...] = ()
    """Slowest dimension first. With none, the section is all of `array`."""
    when: Expression | None = None
    """Where this is false the section is empty, and `ranges` may not be safe to evaluate."""
