"""Measures this host's memory bandwidth and arithmetic, with a small C program."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from hmppbuild.errors import UserError

_SOURCE = Path(__file__).with_name("triad.c")
_CACHES = Path("/sys/devices/system/cpu")
_LEAST_BYTES, _MOST_BYTES = 128 << 20, 1 << 30
_UNITS = {"K": 1 << 10, "M": 1 << 20}


class Rates(NamedTuple):
    """This host's measured memory bandwidth, per core and per node, and one core's flop rate."""

    core_gb_per_s: float
    node_gb_per_s: float
    core_gflops: float


def measure_host(scratch: Path) -> Rates:
    """`scratch` is a folder from which programs may run."""
    scratch.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".triad-", dir=scratch) as folder:
        program = str(Path(folder, "triad").absolute())
        _output(["cc", "-std=c99", "-O3", "-pthread", str(_SOURCE), "-o", program])
        size = min(max(4 * _largest_caches(), _LEAST_BYTES), _MOST_BYTES)
        words = _output([program, str(size // 24), str(len(os.sched_getaffinity(0)))]).split()
    return Rates(*(float(f"{float(word):.3g}") for word in words))


def _largest_caches() -> int:
    """The bytes in all last-level caches, which the arrays must exceed."""
    sizes = {}
    for cache in _CACHES.glob("cpu[0-9]*/cache/index3"):
        with suppress(OSError, ValueError, LookupError):
            text = (cache / "size").read_text().strip()
            sizes[(cache / "shared_cpu_list").read_text()] = int(text[:-1]) * _UNITS[text[-1]]
    return sum(sizes.values())


def _output(words: list[str]) -> str:
    try:
        return subprocess.run(
            words, stdin=subprocess.DEVNULL, capture_output=True, check=True, errors="replace"
        ).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        cause = error.strerror if isinstance(error, OSError) else error.stderr.strip() or error
        raise UserError(
            f"cannot measure the host ({words[0]}: {cause}); put a C compiler on PATH as `cc`, "
            "or give figures, as in --host=bandwidth=12."
        ) from error
