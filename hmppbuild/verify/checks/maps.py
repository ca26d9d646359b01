"""The check of the data clauses, on a device that has its own memory and is really the CPU.

That is our emulated device for GCC. Where it cannot work, Clang's CPU device serves C and OpenMP.
"""

from hmppbuild.report.verified import describe_data_fault
from hmppbuild.verify import toolchain
from hmppbuild.verify.checks.results import advice_on
from hmppbuild.verify.compare_runs import FailedError, Trials
from hmppbuild.verify.device.log import DataFault, DataFaultKind
from hmppbuild.verify.directives import PatchModel, TextForm, directives_of
from hmppbuild.verify.results import MapFault
from hmppbuild.verify.sanitizers import read_alarms
from hmppbuild.verify.scratch_build import ScratchRun
from hmppbuild.verify.toolchain import UnavailableError

_MOST_LISTED = 10
_ADDRESS_FAULTS = DataFaultKind.HOST_POINTER, DataFaultKind.NULL_POINTER
_ABOUT_POINTERS = (
    "GCC translates a C pointer only if a clause names its section, as in `present(a[0:n])`.",
    "If the port is for a GPU that shares the host's memory, pass --memory=unified.",
)
_CHECK_THE_CLAUSES = "Check each data clause's extent and direction, and for a missing update."


class MapsError(FailedError):
    """The faults that the emulated device saw, the first of which may have caused the others."""

    def __init__(self, faults: tuple[MapFault, ...], more: list[str]) -> None:
        lines = [describe_data_fault(f, lambda place: place.original.line) for f in faults]
        lines[_MOST_LISTED:] = [f"and {len(lines) - _MOST_LISTED} more"] * (
            len(lines) > _MOST_LISTED
        )
        super().__init__("\n".join([*lines, *more]))
        self.faults = faults


def check_maps(trials: Trials) -> str:
    try:
        run, log = trials.on_device(checked=True)
    except UnavailableError as error:
        if not _is_for_clang(trials):
            raise
        return _on_clangs_device(trials, error)
    if log.faults:
        more = [trials.complaint(run)] * (log.faults[-1].kind is DataFaultKind.REFUSED)
        if any(each.kind in _ADDRESS_FAULTS for each in log.faults):
            more += _ABOUT_POINTERS
        raise MapsError(tuple(dict.fromkeys(_located(each, trials) for each in log.faults)), more)
    if run.exit.status is None:
        raise UnavailableError(f"on the emulated device, {trials.ending(run)}")
    if fault := _fault(trials, run):
        raise FailedError(f"on a device with its own memory, {fault}\n{_CHECK_THE_CLAUSES}")
    if not log.launches:
        raise UnavailableError("no kernel ran on the device; use input that gets to one")
    return "the same results on a device with its own memory, and no stale or unmapped access"


def _located(fault: DataFault, trials: Trials) -> MapFault:
    at, mapped_at = (
        trials.place(each.file, each.line) if each else None for each in (fault.at, fault.mapped_at)
    )
    return MapFault(fault.kind.value, fault.array, fault.writes, at, mapped_at)


def _is_for_clang(trials: Trials) -> bool:
    offloading = (
        s for s in trials.subject.sources if any(d.model is PatchModel.TARGET for d in s.directives)
    )
    return PatchModel.OPENACC not in trials.subject.models and all(
        s.form is TextForm.C for s in offloading
    )


def _on_clangs_device(trials: Trials, other: UnavailableError) -> str:
    """Before the patch is blamed for a fault, the original goes through the same steps."""
    try:
        setup = toolchain.clangs_device()
    except UnavailableError as error:
        raise UnavailableError(f"{other}\nOr else {error}") from None
    if failure := trials.build(setup).failure:
        raise UnavailableError(f"{other}\nThe build with Clang fails too\n{failure}")
    run = trials.run(setup)
    if not (fault := _fault(trials, run)):
        seen = (
            "and no access outside a map"
            if setup.sanitizer
            else "which has no AddressSanitizer here"
        )
        return f"the same results on Clang's CPU device, {seen}"
    if run.exit.status is None:
        raise UnavailableError(f"on Clang's CPU device, {fault}")
    # An original that offloads may have the very fault that the patch fails to mend.
    offloaded = any(
        each.model is PatchModel.TARGET
        for source in trials.subject.sources
        for each in directives_of(source.change.before or "", source.form)
    )
    if (
        not offloaded
        and trials.original_builds(setup)
        and (own := _fault(trials, trials.run(setup)))
    ):
        raise UnavailableError(f"the original goes wrong under Clang too; mend that first\n{own}")
    raise FailedError(f"{fault}\n{_CHECK_THE_CLAUSES}")


def _fault(trials: Trials, run: ScratchRun) -> str | None:
    for alarm in read_alarms(run.log or ""):
        for place in filter(None, map(trials.place_of, alarm.events)):
            return f"AddressSanitizer: {alarm.kind} at {trials.shown(place)}"
        return f"AddressSanitizer: {alarm.kind}"
    if ending := trials.ending(run):
        return ending
    result = trials.compared(run)
    return result.difference and "\n".join([result.difference, *advice_on(result, trials, run)])
