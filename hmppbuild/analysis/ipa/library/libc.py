"""ISO C, POSIX, the compilers' built-in functions, and Fortran's intrinsic subroutines."""

from functools import partial

from hmppbuild.analysis.ipa.library.model import Behaviour, LibraryAllocation, LibraryFunction
from hmppbuild.analysis.ipa.library.notation import TableRow

_plain = LibraryFunction
_io = partial(LibraryFunction, Behaviour.INPUT_OUTPUT)
_stateful = partial(LibraryFunction, Behaviour.STATEFUL)
_runtime = partial(LibraryFunction, Behaviour.RUNTIME)
_stops = partial(LibraryFunction, Behaviour.STOPS, jumps=True)

C_LIBRARY = (
    TableRow("malloc valloc alloca _mm_malloc", "-", _plain(allocation=LibraryAllocation((0,)))),
    TableRow("calloc", "- -", _plain(allocation=LibraryAllocation((0, 1), zeroed=True))),
    TableRow("aligned_alloc memalign", "- -", _plain(allocation=LibraryAllocation((1,)))),
    TableRow("posix_memalign", "W1 - -", _plain(allocation=LibraryAllocation((2,), through=0))),
    TableRow("strn?dup", "r", _plain(allocation=LibraryAllocation())),
    TableRow("realloc", "m -", _plain(allocation=LibraryAllocation((1,)), frees=0, returns=0)),
    TableRow("free _mm_free", "m", _plain(frees=0)),
    TableRow("memcpy memmove", "W{2} r{2} -", _plain(copies=(0, 1), returns=0)),
    TableRow("bcopy", "r{2} W{2} -", _plain(copies=(1, 0))),
    TableRow("memset", "W{2} - -", _plain(returns=0)),
    TableRow("bzero explicit_bzero", "W{1} -"),
    TableRow("memcmp bcmp", "r{2} r{2} -"),
    TableRow("memchr", "r{2} - -", _plain(returns=0)),
    TableRow("strn?len strn?(case)?cmp strcoll strc?spn ato(i|f|ll?)", "r..."),
    TableRow("strr?chr strstr strpbrk", "r...", _plain(returns=0)),
    TableRow("st[rp]n?cpy strn?cat", "m r", _plain(returns=0)),
    TableRow("strto(d|f|ld|u?ll?)", "r m", _plain(stores=((1, 0),))),
    TableRow("strtok", "m r", _stateful(keeps=(0,), returns=0, uses_kept=True)),
    TableRow("to(upper|lower) is(alnum|alpha|x?digit|lower|upper|space|print|punct) l?l?div", ""),
    TableRow("__ctype_(b|tolower|toupper)_loc", "", _plain(Behaviour.TABLE)),
    # A format may hold `%n`.
    TableRow("sprintf", "m r m..."),
    TableRow("snprintf", "m - r m..."),
    TableRow("vsprintf", "m r m+"),
    TableRow("vsnprintf", "m - r m+"),
    TableRow("sscanf", "r r m..."),
    TableRow("(frexp|modf)[fl]?", "- W1"),
    TableRow("sincos[fl]?", "- W1 W1"),
    TableRow("remquo[fl]?", "- - W1"),
    TableRow("rand_r", "m1"),
    TableRow("[enj]rand48", "m"),
    TableRow("qsort", "m{1*2} - - -", _plain(callback=3)),
    TableRow("bsearch", "r r{2*3} - - -", _plain(callback=4, returns=1)),
    TableRow("[fd]?printf f?puts putchar f?putc perror getchar f?getc ungetc", "r...", _io()),
    TableRow("v[fd]?printf", "r+...", _io()),
    TableRow(
        """f(d|re)?open(64)? fclose fflush flush fseeko? ftello? rewind feof ferror clearerr fileno
        remove rename unlink mkdir access open(64)? close lseek fsync""",
        "r...",
        _io(),
    ),
    TableRow("fwrite", "r{1*2} - - r", _io()),
    TableRow("fread", "w{1*2} - - r", _io()),
    TableRow("p?write", "- r{2}", _io()),
    TableRow("p?read", "- w{2}", _io()),
    TableRow("f?gets", "m r...", _io(returns=0)),
    TableRow("getline getdelim", "m+ m r...", _io(allocation=LibraryAllocation(through=0))),
    TableRow("f?scanf [fl]?stat", "m...", _io()),
    TableRow("setv?buf", "r m", _io(keeps=(1,))),
    TableRow("s?rand s?random [dlms]rand48 irand clock", "r...", _stateful()),
    TableRow("random_number random_seed cpu_time system_clock date_and_time", "m...", _stateful()),
    TableRow(
        "get_command get_command_argument get_environment_variable getarg", "m...", _runtime()
    ),
    TableRow("time times gettimeofday clock_gettime getrusage", "m...", _stateful()),
    TableRow(
        """getenv strerror getpid sysconf u?sleep difftime localtime gmtime ctime asctime
        __errno_location""",
        "r...",
        _runtime(),
    ),
    TableRow("gethostname getcwd strftime uname nanosleep mktime", "m...", _runtime(returns=0)),
    TableRow("atexit at_quick_exit", "-", _runtime(registers=0)),
    TableRow("on_exit", "- -", _runtime(registers=0, keeps=(1,))),
    TableRow("signal", "- -", _runtime(registers=1)),
    TableRow("raise", "-", _runtime(runs_handlers=True, jumps=True)),
    TableRow("_?(sig)?(set|long)jmp __sigsetjmp", "m -", _runtime(jumps=True)),
    TableRow("exit quick_exit", "-", _stops(runs_handlers=True)),
    TableRow("_exit _Exit (__builtin_)?(abort|trap|unreachable) __assert_fail", "r...", _stops()),
)
