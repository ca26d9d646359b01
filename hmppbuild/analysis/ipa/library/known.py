"""What is known of functions that have no source: the C library, and numerical libraries."""

import re
from dataclasses import dataclass
from enum import Enum
from functools import cache

from hmppbuild.analysis.ipa.library.model import Behaviour


@dataclass(frozen=True, slots=True)
class Known:
    behaviour: Behaviour
    writes: tuple[int, ...] = ()
    """The arguments that it writes through. It may read through all but those of `only_writes`."""
    writes_from: int | None = None
    """It also writes through this argument and all after it."""
    only_writes: bool = False
    length: int | None = None
    """The argument that gives the number of bytes touched through each pointer."""
    single: bool = False
    """It touches one element through each pointer."""

    def writes_through(self, position: int) -> bool:
        beyond = self.writes_from is not None and position >= self.writes_from
        return beyond or position in self.writes


def _with_precisions(names: str) -> str:
    return " ".join(name + suffix for name in names.split() for suffix in ("", "f", "l"))


_IO, _PLAIN, _STATEFUL = Behaviour.INPUT_OUTPUT, Behaviour.PLAIN, Behaviour.STATEFUL
_TABLE = {
    "malloc calloc aligned_alloc memalign valloc alloca strdup strndup _mm_malloc": Known(
        Behaviour.ALLOCATES
    ),
    "posix_memalign": Known(Behaviour.ALLOCATES, (0,), only_writes=True, single=True),
    "free _mm_free realloc": Known(_PLAIN, (0,)),
    "memcpy memmove memset": Known(_PLAIN, (0,), only_writes=True, length=2),
    "bzero": Known(_PLAIN, (0,), only_writes=True, length=1),
    "memcmp memchr": Known(_PLAIN, length=2),
    "strlen strnlen strcmp strncmp strcasecmp strncasecmp strchr strrchr strstr strspn strcspn "
    "strpbrk atoi atol atoll atof toupper tolower isalnum isalpha isdigit islower isupper isspace "
    "isprint ispunct isxdigit div ldiv lldiv omp_get_max_threads omp_get_num_procs": Known(_PLAIN),
    "strcpy strncpy strcat strncat": Known(_PLAIN, (0,)),
    # A format may hold `%n`.
    "sprintf": Known(_PLAIN, (0,), writes_from=2),
    "snprintf": Known(_PLAIN, (0,), writes_from=3),
    "strtod strtof strtol strtoll strtoul strtoull": Known(_PLAIN, (1,)),
    "sscanf": Known(_PLAIN, writes_from=2),
    _with_precisions("frexp modf sincos remquo"): Known(
        _PLAIN, writes_from=1, only_writes=True, single=True
    ),
    "rand_r": Known(_PLAIN, (0,), single=True),
    "erand48 nrand48 jrand48": Known(_PLAIN, (0,)),
    "__ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc": Known(Behaviour.TABLE),
    "printf fprintf dprintf vprintf vfprintf puts fputs putchar putc fputc fwrite fflush perror "
    "getchar getc fgetc ungetc fopen freopen fclose fseek ftell rewind feof ferror remove rename "
    "open close write pwrite lseek flush": Known(_IO),
    "fread fgets gets": Known(_IO, (0,)),
    "read pread": Known(_IO, (1,)),
    "getline getdelim scanf fscanf": Known(_IO, writes_from=0),
    "rand srand random srandom drand48 lrand48 mrand48 srand48 irand clock omp_get_wtime": Known(
        _STATEFUL
    ),
    "random_number random_seed cpu_time system_clock date_and_time time gettimeofday "
    "clock_gettime": Known(_STATEFUL, writes_from=0),
    "exit _exit _Exit quick_exit abort __assert_fail __builtin_trap __builtin_abort trap "
    "__builtin_unreachable unreachable MPI_Abort mpi_abort_": Known(Behaviour.STOPS),
}
KNOWN = {name: known for names, known in _TABLE.items() for name in names.split()}


class Family(Enum):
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
    Family.LAPACK: r"LAPACKE?_\w+|[sdcz](ge|gb|gt|po|pb|pt|pp|sy|sp|he|hp|st|tr|or|un|gg)"
    r"(svx?|tr[fsid]|ev[dxr]?|svd|sdd|ls[dsy]?|qr[f3]|lqf|con|gv|[gm]qr|brd|hrd)_?",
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
