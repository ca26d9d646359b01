"""From the loops that are wanted to a diff, and to the reasons for all that is left out."""

from collections.abc import Iterable, Iterator, Sequence

from hmppbuild import ir
from hmppbuild.analysis.findings import Verdict
from hmppbuild.analysis.nests import JudgedLoop
from hmppbuild.backend.targets import hmpp
from hmppbuild.ir.source import starts_within
from hmppbuild.transform import translation
from hmppbuild.transform.data_region.host_uses import residencies
from hmppbuild.transform.data_region.placement import region_of
from hmppbuild.transform.kernel import OffloadedLoop, is_accepted, kernel_of
from hmppbuild.transform.legality.nesting import AlreadyHasDirective, place_of
from hmppbuild.transform.model import Note, Patch, PortModel, Wanted
from hmppbuild.transform.profitability import better_than, heavy_nests_under
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.regions import region_around
from hmppbuild.transform.site import LoopSite, PatchJob


def write_patch(job: PatchJob, wanted: Sequence[Wanted]) -> Patch:
    """Loops that HMPP's directives mark are wanted too, unless the user names some."""
    translates = job.model is not PortModel.HMPP
    if translates and not any(each.named for each in wanted):
        wanted = [*wanted, *translation.marked_loops(job)]
    writer = _Writer(job)
    for each in wanted:
        writer.consider(each)
    nests = writer.outermost()
    kernels = [kernel for nest in nests for kernel in nest]
    resident = {s.variable for kernel in kernels for s in kernel.statics if not s.variable.constant}
    sites = [kernel.site for kernel in kernels]
    members = writer.keep_on_device(kernels, resident) if job.model.offloads else {}
    for kernel in kernels:
        member = members.get(kernel.site.loop.loop.span)
        job.draft.add([*kernel.declarations(), *kernel.changes(resident, member)])
    if translates:
        writer.remove_hmpp(sites)
    refusals, remarks = (tuple(sorted(set(notes))) for notes in (writer.refusals, writer.remarks))
    return Patch(job.draft.diff(), len(nests), refusals, remarks)


class _Writer:
    def __init__(self, job: PatchJob) -> None:
        self._job = job
        self._nests: dict[tuple[object, int, int], list[OffloadedLoop]] = {}
        """Each with one kernel for each compile. Empty if it was refused."""
        self.refusals: list[Note] = []
        self.remarks: list[Note] = []

    def consider(self, wanted: Wanted) -> None:
        key = self._job.draft.real_path(wanted.file), wanted.line, wanted.column
        if key in self._nests:
            return
        self._nests[key] = []
        sites: list[LoopSite] = []
        try:
            sites = self._sites(wanted)
            kernels = [kernel_of(site) for site in sites]
            if not wanted.named and (others := better_than(kernels[0])):
                self._consider_all(others)
                return
            self._check(kernels)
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
        job, sites = self._job, []
        for file in job.paths_of(wanted.file):
            for studied in job.study.at(file, wanted.line):
                spans = ((loop, loop.loop.span) for loop in studied.loops())
                here = (
                    loop
                    for loop, span in spans
                    if (span.file, span.line, span.column) == (file, wanted.line, wanted.column)
                )
                sites += [LoopSite(job, studied, loop) for loop in here][:1]
        if not sites:
            raise Refusal(
                "it is included into a function of another file", "Add the directive by hand."
            )
        # The compile with the weakest verdict has the most to say.
        return sorted(sites, key=lambda site: -list(Verdict).index(site.loop.judgement.verdict))

    def _check(self, kernels: list[OffloadedLoop]) -> None:
        changes = kernels[0].changes()
        if any(kernel.changes() != changes for kernel in kernels[1:]):
            raise Refusal(
                "it is compiled more than once, and the compiles need different directives",
                "Report on one configuration at a time.",
            )
        for kernel in kernels:
            # Another kernel may yet give any of its globals a lasting copy, which needs updates.
            statics = {v for v in kernel.data.used if v.storage is ir.Storage.STATIC}
            self._job.draft.check([*kernel.declarations(), *changes, *kernel.changes(statics)])

    def outermost(self) -> list[list[OffloadedLoop]]:
        """Drop each nest that runs inside another."""
        nests = [nest for nest in self._nests.values() if nest]
        kept = []
        for nest in nests:
            others = (kernel.site for other in nests if other is not nest for kernel in other)
            span = nest[0].site.loop.loop.span
            if outer := next(_around(nest, others), None):
                text = f"left as it is: it runs inside the patched loop at {place_of(outer)}."
                self.remarks.append(Note(span.file, span.line, text))
            else:
                kept.append(nest)
        return kept

    def remove_hmpp(self, sites: Sequence[LoopSite]) -> None:
        for unit_id, directive in translation.removals(self._job, sites):
            try:
                self._job.draft.add(translation.removed(self._job, unit_id, directive))
            except Refusal as refusal:
                span = directive.span
                self.remarks.append(Note(span.file, span.line, f"directive kept: {refusal}"))

    def keep_on_device(
        self, kernels: Sequence[OffloadedLoop], resident: set[ir.Variable]
    ) -> dict[ir.Span, hmpp.Membership]:
        """Put data regions around the time loops. Under HMPP, the kernels have to know of them."""
        job, members = self._job, {}
        sites = [kernel.site for kernel in kernels]
        for residency in residencies(
            job.study, [(site.studied, site.loop) for site in sites], most=None
        ):
            driver = LoopSite(job, *residency.driver)
            region = region_of(
                job.study, residency, mirrors=job.model is PortModel.HMPP, assume=job.assume
            )
            span = driver.loop.loop.span
            try:
                _check_unshared(driver, kernels)
                job.draft.add(region_around(driver, region, sites, resident))
                texts = [f"not in the data region: {cause}." for cause in region.causes]
            except Refusal as refusal:
                texts = [f"no data region, so each kernel copies its own: {refusal.cause}."]
            else:
                for place in {place for place, _ in region.mirrored}:
                    names = frozenset(name for each, name in region.mirrored if each == place)
                    members[place] = hmpp.Membership(hmpp.label_of(driver), names)
            self.remarks += (Note(span.file, span.line, text) for text in texts)
        return members


def _check_unshared(driver: LoopSite, kernels: Sequence[OffloadedLoop]) -> None:
    for kernel in kernels:
        if kernel.needs_host_data and next(_around([kernel], [driver]), None):
            place = place_of(kernel.site.loop.loop.span)
            raise Refusal(f"the new lines around {place} need the host's data to be current")


def _around(nest: list[OffloadedLoop], others: Iterable[LoopSite]) -> Iterator[ir.Span]:
    functions = {kernel.site.studied.definition.id for kernel in nest}
    for other in others:
        loop, unit_id = other.loop.loop, other.studied.definition.unit_id
        called = other.job.whole.called_from(unit_id, (loop,))
        if starts_within(nest[0].site.loop.loop.span, loop.span) or functions.intersection(called):
            yield loop.span
