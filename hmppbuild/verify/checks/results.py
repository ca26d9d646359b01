"""The check that the patched program gives the original's results."""

from collections.abc import Sequence

from hmppbuild.report.wording import count
from hmppbuild.verify import toolchain
from hmppbuild.verify.compare_runs import FailedError, Trials
from hmppbuild.verify.directives import PatchModel
from hmppbuild.verify.scratch_build import ScratchRun
from hmppbuild.verify.toolchain import UnavailableError

_MOST_LISTED = 5


def run_on_host(trials: Trials) -> ScratchRun:
    setup = toolchain.on_host(trials.subject.models)
    build = trials.build(setup)
    if build.failure:
        raise FailedError(f"the patched code does not build\n{build.failure}")
    trials.families = {entry.family for entry in build.entries}
    return trials.run(setup)


def check_results(trials: Trials, run: ScratchRun) -> str:
    if ending := trials.ending(run):
        raise FailedError(ending)
    result = trials.compared(run)
    if result.difference:
        raise FailedError(
            f"{result.difference}\nIf that is rounding, raise --rtol or --atol. "
            "If it is a timing, leave the line out with --ignore."
        )
    lines = [f"not compared, since two runs of the original differ: {x}" for x in result.unsteady]
    if len(lines) > _MOST_LISTED:
        lines[_MOST_LISTED:] = [f"and {len(lines) - _MOST_LISTED:,} more such"]
    if result.ignored:
        lines.append(f"--ignore left out {count(result.ignored, 'line')}")
    if result.ignored_files:
        lines.append(f"--ignore left out {listed(result.ignored_files)}")
    if result.non_finite:
        lines.append(f"both print NaN or infinity in {count(result.non_finite, 'place')}")
    if status := run.exit.status:
        failed = f"both programs end with status {status}; give a command that succeeds"
        raise UnavailableError(f"{failed}\n{trials.complaint(run)}")
    if result.is_empty:
        nothing = (
            "nothing was compared; have the program print or write results that are repeatable"
        )
        raise UnavailableError("\n".join([nothing, *lines]))
    amounts = ((result.numbers, "number"), (result.words, "word"), (result.binaries, "binary file"))
    what = ", ".join(count(number, noun) for number, noun in amounts if number)
    where = listed(result.outputs)
    how = f"largest relative difference {result.largest:.2g}" if result.largest else "exactly"
    if trials.subject.models == {PatchModel.HMPP}:
        lines.append("the compiler ignored the HMPP directives")
    return "\n".join([f"the same in {where} ({what}; {how})", *lines])


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_LISTED:,} more" if names[_MOST_LISTED:] else ""
    return ", ".join(names[:_MOST_LISTED]) + more
