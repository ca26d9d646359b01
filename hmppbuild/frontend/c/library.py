"""What is known of the C library's and the compilers' own functions, by name."""

import re
from typing import NamedTuple


class Prototype(NamedTuple):
    """Types by their names in `Target.named`, or None to keep an argument's promoted type."""

    result: str
    parameters: tuple[str | None, ...]


_PRECISIONS = {"": "double", "f": "float", "l": "long double", "f128": "_Float128"}
# R is the real type of the function's precision, and C the complex one.
_MATHEMATICAL = {
    "R R": """acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp10 exp2 expm1 fabs
        floor j0 j1 log log10 log1p log2 logb nearbyint rint round roundeven sin sinh sqrt tan tanh
        tgamma trunc y0 y1""",
    "R R R": "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder",
    "R R R R": "fma",
    "R R int": "ldexp powi scalbn",
    "R R long": "scalbln",
    "R R extended": "nexttoward",
    "R int R": "jn yn",
    "int R": "finite ilogb",
    "long R": "lrint lround",
    "wide R": "llrint llround",
    "C C": """cacos cacosh casin casinh catan catanh ccos ccosh cexp clog conj cproj csin csinh
        csqrt ctan ctanh""",
    "C C C": "cpow",
    "R C": "cabs carg cimag creal",
}
_OTHER_PURE = {
    "int int": "abs ffs",
    "long long": "labs",
    "wide wide": "llabs imaxabs",
    "int any": """clrsb clrsbl clrsbll clz clzl clzll ctz ctzl ctzll ffsl ffsll fpclassify isfinite
        isinf isinf_sign isinff isinfl isnan isnanf isnanl isnormal parity parityl parityll popcount
        popcountl popcountll signbit signbitf signbitl""",
    "int any any": "isgreater isgreaterequal isless islessequal islessgreater isunordered",
    "u16 u16": "bswap16",
    "u32 u32": "bswap32",
    "u64 u64": "bswap64",
}
_SHORT_NAMES = {
    "int": "signed int",
    "long": "signed long",
    "wide": "signed long long",
    "extended": "long double",
    "u16": "unsigned short",
    "u32": "unsigned int",
    "u64": "unsigned long long",
}
_UNRESERVED = re.compile(
    r"exp10|[jy][01n]|powi|finite|roundeven|ffs|clrsb|c[lt]z|parity|popc|bswap"
)
_POINTER_RESULTS = re.compile(
    r"alloca\w*|aligned_alloc|(?:m|c|re)alloc|mem(?:chr|cpy|move|pcpy|set)"
    r"|st[rp]n?(?:cpy|cat|dup)|strr?chr|strstr|strpbrk"
)
_INT_RESULTS = re.compile(
    r"v?(?:f|s|sn|d|as)?(?:printf|scanf)|memcmp|strn?(?:case)?cmp|f?puts|putchar|abort|exit|free"
)
# Where a fortified function has its extra arguments, if that is not last.
_CHECK_ARGUMENTS = {
    "printf": (0,),
    "wprintf": (0,),
    "fprintf": (1,),
    "fwprintf": (1,),
    "dprintf": (1,),
    "asprintf": (1,),
    "obstack_printf": (1,),
    "syslog": (1,),
    "sprintf": (1, 2),
    "snprintf": (2, 3),
    "swprintf": (2, 3),
    "fgets": (1,),
    "fread": (1,),
}
_DECORATED = re.compile(r"(?:__builtin_)?(?:__isoc\d\d_(\w+)|__(\w+)_chk)|__builtin_(\w+)")
NON_LOCAL_JUMPS = re.compile(
    r"_*(?:builtin_)?(?:(?:sig)?(?:set|long)jmp(?:_chk)?|vfork|(?:get|set|swap)context)"
)


def _signatures() -> dict[str, Prototype]:
    found: dict[str, Prototype] = {}
    for table, precisions in ((_MATHEMATICAL, _PRECISIONS), (_OTHER_PURE, {"": ""})):
        for suffix, real in precisions.items():
            types = _SHORT_NAMES | {"R": real, "C": f"complex {real}"}
            for shape, names in table.items():
                result, *parameters = shape.split()
                signature = Prototype(types[result], tuple(map(types.get, parameters)))
                found |= {name + suffix: signature for name in names.split()}
    return found


PURE = _signatures()
"""The functions of their arguments alone, `errno` and the floating-point environment aside."""


def is_reserved(name: str) -> bool:
    """Tell whether ISO C keeps the name of a pure function for itself, even with no header."""
    return not _UNRESERVED.match(name)


def plain_name(name: str) -> str:
    """Return `memcpy` for `__builtin_memcpy`, `__memcpy_chk` and their like."""
    match = _DECORATED.fullmatch(name)
    return match[1] or match[2] or match[3] if match else name


def stands_for(name: str) -> list[str]:
    """Return the library functions whose prototypes a call to a built-in name may need."""
    if name.startswith("__tg_"):
        return [name.removeprefix("__tg_") + suffix for suffix in _PRECISIONS]
    return [plain_name(name)]


def check_arguments(name: str, count: int) -> tuple[int, ...]:
    """Return the positions of the arguments that a function has beyond its plain form's."""
    if not name.endswith("_chk") or (plain := plain_name(name)) == name:
        return ()
    return _CHECK_ARGUMENTS.get(plain.removeprefix("v"), (count - 1,))


def undeclared_result(name: str) -> str | None:
    """Return `pointer`, `int` or `size` for a library function that compilers know undeclared."""
    if _POINTER_RESULTS.fullmatch(name):
        return "pointer"
    if name in ("strlen", "strnlen", "strspn", "strcspn"):
        return "size"
    return "int" if _INT_RESULTS.fullmatch(name) else None
