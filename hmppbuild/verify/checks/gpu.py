"""The checks of offloaded code for a real GPU: its build, and its run.

They may use another compiler than the user's. So before the patch is blamed for a fault, the
original goes through the same steps.
"""

import re

from hmppbuild.verify import toolchain
from hmppbuild.verify.checks.results import check_results
from hmppbuild.verify.compare_runs import FailedError, Trials
from hmppbuild.verify.directives import PatchModel
from hmppbuild.verify.toolchain import UnavailableError

_UNMARKED = re.compile(r"unresolved symbol (\S+)")


def check_gpu_build(trials: Trials) -> str:
    setup = toolchain.gpu_build(trials.subject.models)
    if not (failure := trials.build(setup).failure):
        return "GCC compiles and links the offloaded code for NVIDIA GPUs"
    if names := sorted(set(_UNMARKED.findall(failure))):
        mark = (
            "acc routine" if PatchModel.OPENACC in trials.subject.models else "omp declare target"
        )
        raise FailedError(
            f"the GPU has no code for {', '.join(f'`{name}`' for name in names)}; "
            f"mark the definition with `{mark}`, or keep the call on the host"
        )
    if trials.subject.changes and not trials.original_builds(setup):
        raise UnavailableError(f"the original does not build this way either\n{failure}")
    raise FailedError(f"GCC cannot build it for a GPU\n{failure}")


def check_gpu_run(trials: Trials) -> str:
    setup = toolchain.gpu_run(trials.subject.models)
    if trials.build(setup).failure:
        raise UnavailableError("it needs the GPU build")
    run = trials.run(setup)
    return f"in {run.exit.seconds:.2f} s, {check_results(trials, run)}"
