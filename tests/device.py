"""Builds programs for the emulated device and runs them there.

As a command, it does the same for a code with its own Makefile:

    eval "$(python -m tests.device env FOLDER openmp-target)"    # add --count for speed
    make clean all && mpirun -n 2 ./app
    python -m tests.device show FOLDER                           # in the build's top folder
"""

import os
import shlex
import shutil
import subprocess
import tempfile
from argparse import ArgumentParser
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from hmppbuild.verify.device import runtime
from hmppbuild.verify.device.log import DeviceLog, read_log
from hmppbuild.verify.results import Traffic

SWITCHES = {"openmp": "-fopenmp", "openmp-target": "-fopenmp", "openacc": "-fopenacc"}
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
}
_SETTINGS = runtime.SETTINGS | MPI_SETTINGS | {"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}


@dataclass(frozen=True)
class DeviceRun:
    status: int
    output: str
    errors: str
    log: DeviceLog

    @property
    def faults(self):
        """Each as (kind, array, line), such as ("stale-on-host", "a", 12)."""
        return [(f.kind.value, f.array, f.at and f.at.line) for f in self.log.faults]

    @property
    def launches(self):
        return self.log.launches

    @property
    def bytes(self):
        """Of data in both directions, without the launches' arguments."""
        return self.log.to_device.bytes + self.log.to_host.bytes

    def bytes_of(self, array):
        """To the device, and to the host."""
        own = [tally for tally in self.log.tallies if tally.array == array]
        return sum(t.to_device.bytes for t in own), sum(t.to_host.bytes for t in own)


@dataclass(frozen=True)
class DeviceProgram:
    path: Path

    def run(self, *arguments, ranks=0, timeout=120):
        folder = self.path.parent
        launcher = ["mpirun", "-n", str(ranks)] if ranks else []
        with tempfile.TemporaryDirectory() as logs:
            done = subprocess.run(
                [*launcher, self.path, *map(str, arguments)],
                cwd=folder,
                env=os.environ | _SETTINGS | {runtime.LOG_VARIABLE: logs},
                input="",
                capture_output=True,
                text=True,
                errors="replace",
                timeout=timeout,
            )
            log = read_log(Path(logs), folder)
        return DeviceRun(done.returncode, done.stdout, done.stderr, log)


def build(folder, sources, model, *, mpi=False, checked=True, flags=()):
    """Compile C and Fortran `sources`, in their order, into the folder, which is for them alone."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    is_c = Path(sources[0]).suffix == ".c"
    compiler = ("mpicc" if is_c else "mpif90") if mpi else ("gcc" if is_c else "gfortran")
    command = [compiler, *runtime.link_flags(), "-O1", *sources, *flags, SWITCHES[model]]
    command += [
        *runtime.compile_flags(checked=checked),
        *runtime.C_FLAGS * is_c,
        "-lm",
        "-o",
        "program",
    ]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr
    return DeviceProgram(folder / "program")


def run(folder, sources, model, *arguments, ranks=0, checked=True, flags=()):
    program = build(folder, sources, model, mpi=bool(ranks), checked=checked, flags=flags)
    return program.run(*arguments, ranks=ranks)


def _print_environment(folder, model, checked):
    (folder / "logs").mkdir(parents=True, exist_ok=True)
    for name in ("cc", "gcc", "g++", "gfortran"):
        own = runtime.C_FLAGS * (name != "gfortran")
        flags = shlex.join([SWITCHES[model], *runtime.compile_flags(checked=checked), *own])
        start = shlex.join([shutil.which(name, path=os.defpath), *runtime.link_flags()])
        (folder / name).write_text(f'#!/bin/sh\nexec {start} "$@" {flags}\n')
        (folder / name).chmod(0o755)
    for name, value in (_SETTINGS | {runtime.LOG_VARIABLE: str(folder / "logs")}).items():
        print(f"export {name}={shlex.quote(value)}")
    print(f'export PATH={shlex.quote(str(folder))}:"$PATH"')


def _show(folder):
    """Print what the runs since the last call did."""
    log = read_log(folder / "logs", Path.cwd())
    for path in (folder / "logs").iterdir():
        path.unlink()

    def place(at):
        return f"{at.file.name}:{at.line}" if at else "?"

    rows = defaultdict(lambda: [Traffic(), Traffic()])
    for tally in log.tallies:
        rows[place(tally.at), tally.array][0] += tally.to_device
        rows[place(tally.at), tally.array][1] += tally.to_host
    for (at, array), (inward, outward) in sorted(rows.items()):
        if (both := inward + outward).copies:
            print(
                f"{at:<40} {array:<20} {both.copies:>7} copies {inward.bytes:>13,} in "
                f"{outward.bytes:>13,} out {both.unchanged_bytes:>13,} unchanged"
            )
    for fault in log.faults:
        print("FAULT", fault.kind.value, fault.array, place(fault.at), place(fault.mapped_at))
    print(
        f"{log.processes} processes, {log.launches:,} launches, {log.to_device.bytes:,} bytes in, "
        f"{log.to_host.bytes:,} out, {sum(t.argument_bytes for t in log.tallies):,} of arguments"
    )


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("action", choices=["env", "show"])
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("model", nargs="?", choices=SWITCHES, default="openmp-target")
    parser.add_argument("--count", action="store_true")
    chosen = parser.parse_args()
    if chosen.action == "env":
        _print_environment(chosen.folder, chosen.model, not chosen.count)
    else:
        _show(chosen.folder)
