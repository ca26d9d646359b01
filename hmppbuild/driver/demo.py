"""Takes the bundled example through the CMake hook, just as a user's project would go."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from hmppbuild.bundled import bundled, integration
from hmppbuild.driver.recording.cpu_profile import default_profiler
from hmppbuild.errors import UserError
from hmppbuild.report.terminal import print_notes

_PROGRAM = "cold_plate"
_GENERATORS = {"ninja": "Ninja", "make": "Unix Makefiles"}


def run_demo(folder: Path) -> None:
    generator = _generator()
    _copy_example(folder)
    build = folder / "build"
    configure = ["cmake", "-S", str(folder), "-B", str(build)]
    if not (build / "CMakeCache.txt").exists():
        configure += ["-G", generator]
    configure += [
        f"-DCMAKE_PROJECT_INCLUDE={integration('cmake') / 'HMPP.cmake'}",
        f"-DHMPP_RUN={_PROGRAM}",
        f"-DHMPP_TOOLS=wizard,{default_profiler().value}",
    ]
    # Left to itself, CMake might find another installation's command, or none.
    if (own := Path(sysconfig.get_path("scripts"), "hmppbuild")).exists():
        configure.append(f"-DHMPP_EXECUTABLE={own}")

    print_notes(f"The example is in {folder}. Configuring it:")
    print(f"  {shlex.join(configure)}", file=sys.stderr)
    configured = subprocess.run(configure, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if configured.returncode:
        sys.stderr.write(configured.stdout.decode(errors="replace"))
        raise UserError("CMake cannot configure the example; see above, or try `hmppbuild doctor`.")

    report = ["cmake", "--build", str(build), "--target", "hmpp-report"]
    print_notes("Building, running and reporting:")
    print(f"  {shlex.join(report)}", file=sys.stderr, flush=True)
    if subprocess.run(report).returncode:
        raise UserError("the example did not build and run; see above, or try `hmppbuild doctor`.")


def _generator() -> str:
    """Also checks for the rest that the build needs, before anything is copied."""
    generator = next((name for tool, name in _GENERATORS.items() if shutil.which(tool)), "")
    compilers = os.environ.get("CC", "").split()[:1] or ["cc", "gcc", "clang"]
    needs = {
        "cmake": shutil.which("cmake"),
        "ninja or make": generator,
        f"a C compiler ({', '.join(compilers)})": any(map(shutil.which, compilers)),
        "addr2line (from binutils)": shutil.which("addr2line"),
    }
    if missing := [name for name, found in needs.items() if not found]:
        raise UserError(
            f"the demo needs {' and '.join(missing)} on PATH; install what is missing "
            "(on Debian: apt install cmake ninja-build gcc binutils), then try again."
        )
    return generator


def _copy_example(folder: Path) -> None:
    """An earlier demo keeps the user's edits. Any other folder has to be empty."""
    example = bundled("examples/demo")
    lists = folder / "CMakeLists.txt"
    earlier = lists.is_file() and f"project({_PROGRAM} ".encode() in lists.read_bytes()
    if not earlier and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} already holds something; name a new or empty folder.")
    for source in [example / "CMakeLists.txt", example / "README.md", *example.glob("src/*")]:
        target = folder / source.relative_to(example)
        if not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
