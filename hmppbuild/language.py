"""The source languages. The launcher needs them at start-up, when `ir` is too slow to import."""

from enum import Enum


class Language(Enum):
    """A source language. Analyses ask for the trait that they mean, not for the language."""

    C = "c"
    FORTRAN = "fortran"
    CXX = "c++"
    CUDA = "cuda"
    """A build may compile this and C++, but no front end reads them, so no IR has them."""

    @property
    def column_major(self) -> bool:
        """The subscript that is written first varies fastest in memory."""
        return self is Language.FORTRAN

    @property
    def has_array_descriptors(self) -> bool:
        """An array carries its bounds, so its name alone stands for all of it."""
        return self is Language.FORTRAN

    @property
    def has_pointer_arithmetic(self) -> bool:
        """A pointer to one element reaches the others, and tells nothing of their number."""
        return self is Language.C

    @property
    def retypes_storage(self) -> bool:
        """Allocated storage takes the type of whatever is written to it."""
        return self is Language.C

    @property
    def privatises_inner_indices(self) -> bool:
        """Under OpenMP and OpenACC, the index of each loop in a construct is private unasked."""
        return self is Language.FORTRAN

    @property
    def short_circuits(self) -> bool:
        """A choice evaluates only the arm that it takes. Fortran's `merge` evaluates both."""
        return self is Language.C

    @property
    def passes_by_reference(self) -> bool:
        """A callee can set its arguments, and may take those that it sets not to overlap."""
        return self is Language.FORTRAN
