"""From the loops that are wanted to an offload plan, with the reasons for all that is left out."""

from collections.abc import Hashable, Iterable, Sequence

from hmppbuild.analysis.findings import Verdict
from hmppbuild.analysis.nests import JudgedLoop
from hmppbuild.ir.source import starts_within
from hmppbuild.transform import translation
from hmppbuild.transform.kernel import is_accepted, kernel_of
from hmppbuild.transform.legality.nesting import AlreadyHasDirective, place_of
from hmppbuild.transform.model import Note, PortModel, Wanted
from hmppbuild.transform.plan import OffloadPlan, PlannedKernel
from hmppbuild.transform.profitability import better_than, heavy_nests_under
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite, PatchJob

PlannedNest = tuple[PlannedKernel, ...]


def plan_offload(job: PatchJob, wanted: Sequence[Wanted]) -> OffloadPlan:
    """Loops that HMPP's directives mark are wanted too, unless the user names some."""
    translates = job.model is not PortModel.HMPP
    if translates and not any(each.named for each in wanted):
        wanted = [*wanted, *translation.marked_loops(job)]
    selector = _Selector(job)
    for each in wanted:
        selector.consider(each)
    nests = selector.outermost()
    kernels = [kernel for nest in nests for kernel in nest]
    removals = tuple(translation.removals(job, kernels)) if translates else ()
    return OffloadPlan(job.model, nests, removals, (*selector.refusals,), (*selector.remarks,))


class _Selector:
    def __init__(self, job: PatchJob) -> None:
        self._job = job
        self._nests: dict[tuple[Hashable, int, int], PlannedNest] = {}
        """Each with one kernel for each compile. Empty if it was refused."""
        self.refusals: list[Note] = []
        self.remarks: list[Note] = []

    def consider(self, wanted: Wanted) -> None:
        key = self._job.editor.real_path(wanted.file), wanted.line, wanted.column
        if key in self._nests:
            return
        self._nests[key] = ()
        sites: list[LoopSite] = []
        try:
            sites = self._sites(wanted)
            kernels = tuple(map(kernel_of, sites))
            if not wanted.named and (others := better_than(sites[0], kernels[0])):
                self._consider_all(others)
                return
            self._job.editor.check(kernels)
        except AlreadyHasDirective as refusal:
            self.remarks.append(Note(wanted.file, wanted.line, f"left as it is: {refusal}"))
        except Refusal as refusal:
            self.refusals.append(Note(wanted.file, wanted.line, f"not patched: {refusal}"))
            if sites and not wanted.named and is_accepted(sites[0]):
                self._consider_all(heavy_nests_under(sites[0]))
        else:
            self._nests[key] = kernels

    def _consider_all(self, loops: Iterable[JudgedLoop]) -> None:
        for loop in loops:
            self.consider(Wanted(loop.loop.span.file, loop.line, loop.loop.span.column))

    def _sites(self, wanted: Wanted) -> list[LoopSite]:
        """Each compile of a loop, and each copy that a template makes of it."""
        job, sites = self._job, list[LoopSite]()
        for file in job.paths_of(wanted.file):
            for studied in job.study.at(file, wanted.line):
                place = file, wanted.line, wanted.column
                here = [loop for loop in studied.loops() if _start(loop) == place]
                inner = {child for loop in here for child in loop.children}
                sites += (LoopSite(job, studied, loop) for loop in here if loop not in inner)
        if not sites:
            raise Refusal(
                "it is included into a function of another file", "Add the directive by hand."
            )
        # The compile with the weakest verdict has the most to say.
        return sorted(sites, key=lambda site: -list(Verdict).index(site.loop.judgement.verdict))

    def outermost(self) -> tuple[PlannedNest, ...]:
        """Drop each nest that runs inside another."""
        nests, kept = [nest for nest in self._nests.values() if nest], []
        graph = self._job.study.program
        called = {
            kernel: set(graph.called_from(kernel.function.definition.unit_id, kernel.statements))
            for nest in nests
            for kernel in nest
        }
        for nest in nests:
            span, functions = nest[0].loop.loop.span, {k.function.definition.id for k in nest}
            for other in (kernel for kernel in called if kernel not in nest):
                if starts_within(span, outer := other.loop.loop.span) or functions & called[other]:
                    text = f"left as it is: it runs inside the patched loop at {place_of(outer)}."
                    self.remarks.append(Note(span.file, span.line, text))
                    break
            else:
                kept.append(nest)
        return tuple(kept)


def _start(loop: JudgedLoop) -> tuple[str, int, int]:
    span = loop.loop.span
    return span.file, span.line, span.column
