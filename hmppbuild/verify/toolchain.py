"""How each check builds and runs, and whether that works on this machine.

A sanitizer that misses a planted fault would pass every patch, so each is tried on one first.
"""

import os
import platform
import shutil
import subprocess
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from hmppbuild.launcher.families import CLANG, GCC, INTEL, NVHPC
from hmppbuild.profile.gpu.collect.machine import gpus
from hmppbuild.verify.directives import PatchModel
from hmppbuild.verify.sanitizers import FRAME_FORMAT
from hmppbuild.verify.shim import Recipe

_PROBE = Path(__file__).with_name("probe.c")
_LOCKS = Path(__file__).with_name("locks.c")
_WRAPPED = (
    *(f"omp_{verb}_lock{end}" for verb in ("init", "set", "unset", "test") for end in ("", "_")),
    *("GOMP_critical_name_start", "GOMP_critical_name_end"),
)
# Clang puts a sanitizer's runtime in the program alone, and Meson links with --no-undefined.
_UNDEFINED = "-Wl,-z,undefs"
_COMPILERS = {GCC: "gcc", CLANG: "clang"}
_LIMIT_SECONDS = 120
_NO_OFFLOAD = "-foffload=disable"
_OPENMP = {GCC: "-fopenmp", CLANG: "-fopenmp", INTEL: "-qopenmp", NVHPC: "-mp"}
_OPENACC = {GCC: "-fopenacc", NVHPC: "-acc=multicore"}
_LENIENT = ("-g", "-Wno-error")
_LENIENT_CLANG = (*_LENIENT, "-Wno-unknown-warning-option", "-Qunused-arguments")


class UnavailableError(Exception):
    """Says what a check lacks, and how to get it."""


@dataclass(frozen=True, slots=True)
class Setup:
    recipe: Recipe
    settings: Mapping[str, str] = field(default_factory=dict)
    """For the environment."""
    libraries: Path | None = None
    sanitizer: tuple[str, str] | None = None
    """Its variable, and the options in that."""

    def environment(self, base: Mapping[str, str], log: Path) -> dict[str, str]:
        environment = {**base, **self.settings}
        if self.libraries:
            folders = (str(self.libraries), base.get("LD_LIBRARY_PATH"))
            environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
        if self.sanitizer:
            name, options = self.sanitizer
            # It writes its log at any verbosity above 0, which shows that it ran.
            logging = f"verbosity=1:log_path='{log}':stack_trace_format={FRAME_FORMAT}"
            environment[name] = f"{options}:{logging}"
        return environment

    def command(self, program: Sequence[str]) -> list[str]:
        return [*(_fixed_addresses() if self.sanitizer else ()), *program]


def available_checks() -> list[tuple[str, bool, str]]:
    """Each check's name, whether it works here, and with what, or else how to get it."""
    family = GCC if shutil.which("gcc") else CLANG
    found = []
    with TemporaryDirectory() as scratch:
        for name, prepare, tool in (
            ("races", partial(races, {family}, Path(scratch)), "ThreadSanitizer with libomp"),
            ("maps", partial(maps), "Clang's CPU device with AddressSanitizer"),
            ("GPU build", partial(gpu_build, {PatchModel.TARGET}), "GCC's nvptx compiler"),
            ("GPU run", partial(gpu_run, {PatchModel.TARGET}), "GCC's nvptx runtime"),
        ):
            try:
                prepare()
                found.append((f"verify: {name}", True, tool))
            except UnavailableError as error:
                found.append((f"verify: {name}", False, str(error)))
    return found


def on_host(models: Set[PatchModel], *more: str) -> Setup:
    """The user's own compiler, with the directives switched on and kept on the CPU."""
    flags = {family: [*more] for family in _OPENMP}
    flags[GCC].append(_NO_OFFLOAD)
    if models & {PatchModel.OPENMP, PatchModel.TARGET}:
        flags = {family: [*words, _OPENMP[family]] for family, words in flags.items()}
    if PatchModel.OPENACC not in models:
        return Setup(Recipe(flags))
    flags = {family: [*flags[family], flag] for family, flag in _OPENACC.items()}
    return Setup(Recipe(flags), {"ACC_DEVICE_TYPE": "host"})


def as_it_is() -> Setup:
    """For the original. Were it to offload already, it would not be timed on the same device."""
    return on_host(set())


def coverage(models: Set[PatchModel]) -> Setup:
    setup = on_host(models, "--coverage", "-O1", "-fno-lto", *_LENIENT)
    flags = {name: words for name, words in setup.recipe.flags.items() if name in (GCC, CLANG)}
    # Threads would fight over the counters.
    return Setup(Recipe(flags), {**setup.settings, "OMP_NUM_THREADS": "1"})


def races(families: Set[str], scratch: Path) -> Setup:
    if others := families - {GCC, CLANG}:
        raise UnavailableError(f"it needs GCC or Clang, and the build uses {min(others)}")
    remedy = "install LLVM's OpenMP runtime (Debian: libomp-dev; with Clang also libclang-rt-dev)"
    if not (folder := _llvm_libraries()):
        raise UnavailableError(remedy)
    shared = ["-fopenmp", "-fsanitize=thread", "-fno-lto"]
    # Above these levels, accesses move out of loops and lose their lines.
    flags = {
        GCC: [*shared, *_LENIENT, "-Og", _NO_OFFLOAD],
        CLANG: [*shared, *_LENIENT_CLANG, "-O0"],
    }
    # GCC's own runtime hides its synchronisation from the sanitizer. LLVM's has the same entries.
    first = ["-Wl,--push-state,--no-as-needed", f"-Wl,{folder / 'libomp.so'}", "-Wl,--pop-state"]
    family, locks = CLANG if CLANG in families else GCC, str(scratch / "locks.o")
    _ran([_COMPILERS[family], "-c", "-fPIC", "-fsanitize=thread", str(_LOCKS), "-o", locks])
    link = [f"-Wl,{locks}", _UNDEFINED, *(f"-Wl,--wrap={name}" for name in _WRAPPED)]
    setup = Setup(
        Recipe(flags, fortran=["-ffree-line-length-none"], first_libraries=first, link=link),
        {"OMP_TOOL_LIBRARIES": str(folder / "libarcher.so"), "OMP_TOOL": "enabled"}
        | {"OMP_NUM_THREADS": "4", "OMP_WAIT_POLICY": "passive"},
        folder,
        ("TSAN_OPTIONS", "ignore_noninstrumented_modules=1:exitcode=0"),
    )
    clean, _, planted = (_tried(setup, family, "RACE") or "").partition("PLANTED")
    if "data race" in clean or "data race" not in planted:
        raise UnavailableError(
            f"ThreadSanitizer fails on a small example here; {remedy}, and in a container allow "
            "`setarch -R` or set vm.mmap_rnd_bits to 28"
        )
    return setup


def maps() -> Setup:
    device = f"-fopenmp-targets={_clang('-dumpmachine')}"
    flags = ["-fopenmp", device, "-fsanitize=address", "-O1", "-fno-lto", *_LENIENT_CLANG]
    # New memory is all NaN, so that an array which was not copied in spoils the results.
    options = "detect_leaks=0:malloc_fill_byte=255:max_malloc_fill_size=2147483647"
    setup = Setup(
        Recipe({CLANG: flags}, family=CLANG, link=[_UNDEFINED], unpack_archives=True),
        {"OMP_TARGET_OFFLOAD": "MANDATORY", "OMP_WAIT_POLICY": "passive"},
        _llvm_libraries(),
        ("ASAN_OPTIONS", f"{options}:verify_asan_link_order=0"),
    )
    if "heap-buffer-overflow" not in (_tried(setup, CLANG, "MAP") or ""):
        raise UnavailableError(
            "install Clang with its OpenMP and sanitizer runtimes "
            "(Debian: clang, clang-tools, libomp-dev, libclang-rt-dev)"
        )
    return setup


def gpu_build(models: Set[PatchModel]) -> Setup:
    setup = _nvptx(models)
    if _tried(_nvptx({PatchModel.TARGET}), GCC, "DEVICE", run=False) is None:
        raise UnavailableError("install GCC's nvptx compiler (Debian: gcc-offload-nvptx)")
    return setup


def gpu_run(models: Set[PatchModel]) -> Setup:
    if not gpus():
        raise UnavailableError("`nvidia-smi` lists no GPU; run the same command where there is one")
    # Even when told not to, GCC's runtime falls back to the CPU if it finds no device.
    if "on the device" not in (_tried(_nvptx({PatchModel.TARGET}), GCC, "DEVICE") or ""):
        raise UnavailableError(
            "GCC's programs do not reach the GPU (Debian: gcc-offload-nvptx, libgomp-plugin-nvptx1)"
        )
    settings = {"OMP_TARGET_OFFLOAD": "MANDATORY", "ACC_DEVICE_TYPE": "nvidia"}
    return replace(_nvptx(models), settings=settings)


def _nvptx(models: Set[PatchModel]) -> Setup:
    flags = [word for word in on_host(models).recipe.flags[GCC] if word != _NO_OFFLOAD]
    flags += ["-foffload=nvptx-none", "-fcf-protection=none", "-fno-stack-protector", "-Wno-error"]
    # GCC 12 has any ptxas on PATH check its code for sm_35, which CUDA 12 and later refuse.
    options = ("-Wa,--no-verify", "-lgfortran", "-lm", "-latomic")
    link = [f"-foffload-options=nvptx-none={option}" for option in options]
    return Setup(Recipe({GCC: flags}, family=GCC, link=link))


def _tried(setup: Setup, family: str, case: str, run: bool = True) -> str | None:
    """All that the probe and its sanitizer print, or None if it cannot be built."""
    recipe = setup.recipe
    words = [*recipe.first_libraries, f"-D{case}", str(_PROBE), *recipe.flags[family], *recipe.link]
    with TemporaryDirectory() as folder:
        environment = setup.environment(os.environ, Path("stderr"))
        built = _ran([_COMPILERS[family], *words, "-o", "probe"], folder, environment)
        if not built or built.returncode:
            return None
        ran = _ran(setup.command(["./probe"]), folder, environment) if run else built
        return ran.stderr if ran else None


def _ran(
    command: Sequence[str], folder: str | None = None, environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str] | None:
    try:
        return subprocess.run(
            command,
            cwd=folder,
            env=environment,
            input="",
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_LIMIT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None


def _clang(question: str) -> str:
    answer = _ran(["clang", question])
    return answer.stdout.strip() if answer else ""


@cache
def _llvm_libraries() -> Path | None:
    """The folder of LLVM's OpenMP runtime, and of Archer, which explains it to the sanitizer."""
    folders = [
        *Path(_clang("-print-resource-dir")).parents[1:2],
        *map(Path, filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep))),
        *sorted(Path("/usr/lib").glob("llvm-*/lib"), reverse=True),
        *map(Path, ("/usr/lib64", "/usr/lib", "/usr/local/lib")),
    ]
    folders[1:1] = [inner for folder in folders[:1] for inner in folder.glob("*-linux-gnu")]
    names = ("libomp.so", "libarcher.so")
    return next((f.resolve() for f in folders if all(os.path.isfile(f / n) for n in names)), None)  # noqa: PTH113


@cache
def _fixed_addresses() -> tuple[str, ...]:
    """Older sanitizers crash at start when more than 28 bits of an address are random."""
    prefix = ("setarch", platform.machine(), "-R")
    tried = _ran([*prefix, "true"])
    return prefix if tried and tried.returncode == 0 else ()
