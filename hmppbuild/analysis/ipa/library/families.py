"""The libraries that have counterparts on a GPU, recognised by their functions' names."""

import re
from enum import Enum
from functools import cache

from hmppbuild.analysis.ipa.library.numerical import LAPACK_ROUTINES


class Family(Enum):
    """A library that a called function belongs to. The value is its name in messages."""

    LIBC = "the C library"
    BLAS = "BLAS"
    LAPACK = "LAPACK"
    FFTW = "FFTW"
    RANDOM = "a random number generator"


_FAMILIES = {
    Family.RANDOM: r"s?rand(om)?(_r)?|[dejlmns]rand48|irand|random_number|gsl_(rng|ran)_\w+"
    r"|[sdcz]larnv_?",
    Family.BLAS: r"cblas_\w+|(i[sdcz]amax|(sc|dz)(nrm2|asum)|(cs|zd)(scal|rot)|[sdcz](axpy|copy"
    r"|swap|scal|dot[uc]?|nrm2|asum|rot[gm]?|(ge|gb|sy|sb|sp|he|hb|hp|tr|tb|tp)(mv|mm|sv|sm)"
    r"(?<!(ge|gb|sy|sp|he|hp)sv)|ger[uc]?|(sy|he|sp|hp)r2?k?))_?",
    Family.LAPACK: rf"LAPACKE?_\w+|{LAPACK_ROUTINES}_?",
    Family.FFTW: r"fftw[flq]?_\w+|[sd]fftw_\w+",
    Family.LIBC: r"qsort(_r)?|bsearch|[mc]alloc|realloc|free|aligned_alloc|posix_memalign"
    r"|mem(cpy|move|set|cmp|chr)|bzero|str(n?(len|cpy|cat|cmp|dup|casecmp)|r?chr|str|c?spn|tok"
    r"|pbrk|to(d|f|u?ll?))|ato(i|f|ll?)|sn?printf|sscanf|getenv|system|time|clock",
}
_PATTERNS = {family: re.compile(pattern) for family, pattern in _FAMILIES.items()}


@cache
def family_of(key: str) -> Family | None:
    """The library that a function belongs to, by its name. I/O and libm belong to none."""
    return next((family for family, pattern in _PATTERNS.items() if pattern.fullmatch(key)), None)
