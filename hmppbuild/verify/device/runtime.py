"""Builds the emulated device, and gives the flags that put a program on it."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from hmppbuild.profile.executable import read_executable
from hmppbuild.profile.native import built

LOG_VARIABLE = "HMPP_DEVICE_LOG"
"""Names the folder in which each process writes its faults and counts."""
SETTINGS = {"OMP_TARGET_OFFLOAD": "MANDATORY", "OMP_DEFAULT_DEVICE": "0"} | {
    "ACC_DEVICE_TYPE": "nvidia",
    "ACC_DEVICE_NUM": "0",
}

C_FLAGS = "-fno-builtin-acc_on_device", "-fno-builtin-omp_is_initial_device"
"""Beside `compile_flags`. Without them, GCC answers these calls for the host as it compiles."""

_SOURCES = Path(__file__).with_name("native")
# libgomp opens its plugins by name, and finds this one already loaded.
_NAME = "libgomp-plugin-nvptx.so.1"
_WRAPPER = "__wrap_"


def independent(addresses: Iterable[int]) -> dict[str, str]:
    """Settings by which each kernel but those launched there may have lost a `depend` clause."""
    return {"HMPP_DEVICE_INDEPENDENT": f",{''.join(f'{each},' for each in sorted(addresses))}"}


def compile_flags(*, checked: bool) -> list[str]:
    """For GCC, beside `-fopenmp` or `-fopenacc`. Unless `checked`, the device only counts."""
    flags = [
        *("-g", "-foffload=disable", "-fno-lto", "-fno-optimize-sibling-calls", "-Wno-error"),
        "-fdump-tree-omplower-lineno",
    ]
    # The specs hide the sanitizer from the driver, which would link its library. Above -Og,
    # accesses move and lose their lines.
    checks = ["-Og", "-fno-sanitize=all", "-U_FORTIFY_SOURCE", f"-specs={_SOURCES}/checked.specs"]
    return flags + checks if checked else flags


@cache
def link_flags() -> tuple[str, ...]:
    """These go before the user's libraries. Raises `UserError`, with the end of a sentence."""
    sources = sorted(path.name for path in _SOURCES.glob("*.c"))
    flags = ["-O2", "-shared", "-fPIC", "-fvisibility=hidden", f"-Wl,-soname,{_NAME}"]
    library = built(_NAME, _SOURCES, sources, [*flags, "-pthread", "-ldl", "-l:libgomp.so.1"])
    image = read_executable(library)
    names = [function.name for function in image.functions] if image else []
    wrapped = [f"--wrap={n.removeprefix(_WRAPPER)}" for n in names if n.startswith(_WRAPPER)]
    needed = ["--push-state", "--no-as-needed", str(library), "--pop-state"]
    words = [*needed, f"-rpath={library.parent}", *wrapped]
    return tuple(flag for word in words for flag in ("-Xlinker", word))
