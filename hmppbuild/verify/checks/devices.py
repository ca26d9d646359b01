"""The checks of offloaded code: its maps on a CPU device, its build for a GPU, and its run on one.

They may use another compiler than the user's. So before the patch is blamed for a fault, the
original goes through the same steps.
"""

import re

from hmppbuild.verify import toolchain
from hmppbuild.verify.checks.races import source_line
from hmppbuild.verify.checks.results import check_results
from hmppbuild.verify.compare_runs import FailedError, Trials
from hmppbuild.verify.directives import PatchModel, TextForm, directives_of
from hmppbuild.verify.sanitizers import read_alarms
from hmppbuild.verify.scratch_build import ScratchRun
from hmppbuild.verify.toolchain import Setup, UnavailableError

_UNMARKED = re.compile(r"unresolved symbol (\S+)")
_NO_CPU_DEVICE = "on the CPU, its loops use the host's memory; run the same command on a GPU"


def check_maps(trials: Trials) -> str:
    if PatchModel.OPENACC in trials.subject.models:
        raise UnavailableError(f"OpenACC's data clauses do nothing here: {_NO_CPU_DEVICE}")
    for source in trials.subject.sources:
        if source.form is not TextForm.C and any(
            d.model is PatchModel.TARGET for d in source.directives
        ):
            raise UnavailableError(
                f"Clang cannot compile {source.change.file}, and {_NO_CPU_DEVICE}"
            )
    setup = toolchain.maps()
    if failure := trials.build(setup).failure:
        raise UnavailableError(f"the build with Clang fails; mend what it refuses\n{failure}")
    run = trials.run(setup)
    if not (fault := _fault(trials, run)):
        return "the same results on a device with its own memory, and no access outside a map"
    if run.exit.status is None:
        raise UnavailableError(f"under AddressSanitizer, {fault}")
    # An original that offloads may have the very fault that the patch fails to mend.
    offloaded = any(
        each.model is PatchModel.TARGET
        for source in trials.subject.sources
        for each in directives_of(source.change.before or "", source.form)
    )
    if (
        not offloaded
        and _original_builds(trials, setup)
        and (own := _fault(trials, trials.run(setup), patched=False))
    ):
        raise UnavailableError(
            f"the original goes wrong too under Clang's AddressSanitizer; mend that first\n{own}"
        )
    raise FailedError(
        f"{fault}\nCheck each `map`'s extent and direction, and for a missing `target update`."
    )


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
    if not _original_builds(trials, setup):
        raise UnavailableError(f"the original does not build this way either\n{failure}")
    raise FailedError(f"GCC cannot build it for a GPU\n{failure}")


def check_gpu_run(trials: Trials) -> str:
    setup = toolchain.gpu_run(trials.subject.models)
    if trials.build(setup).failure:
        raise UnavailableError("it needs the GPU build")
    run = trials.run(setup)
    return f"in {run.exit.seconds:.2f} s, {check_results(trials, run)}"


def _original_builds(trials: Trials, setup: Setup) -> bool:
    trials.note("Trying the original in the same way.")
    return not trials.bench.build(setup, {}).failure


def _fault(trials: Trials, run: ScratchRun, patched: bool = True) -> str | None:
    for alarm in read_alarms(run.log or ""):
        for name, line in filter(None, (source_line(event, trials) for event in alarm.events)):
            changes = [c for c in trials.subject.changes if patched and c.file == name]
            shown = changes[0].original_line(line) if changes else line
            return f"AddressSanitizer: {alarm.kind} at {name}:{shown}"
        return f"AddressSanitizer: {alarm.kind}"
    if ending := trials.ending(run):
        return ending
    difference = trials.compared(run).difference
    return difference and f"{difference}\nIf that is a timing, leave the line out with --ignore."
